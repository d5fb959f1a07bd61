// Finds the file that a shortcut starts among those that came in the same archive or disk image.
import { posix } from 'node:path';
import type { Shortcut } from 'sallyport/formats';
import type { Item } from 'sallyport/plugin';
import { isProgramName } from '#formats';

/** A drive, a share, or a variable other than the current folder. */
const ABSOLUTE = /^(?:[a-z]:|\/\/|%(?!cd%|~dp0))/;
const ARGUMENT = /"([^"]*)"|[^\s",;&|<>(){}=']+/g;
/** Scores of Windows' own programs run a file that they are given, so those that only show it are listed. */
const WINDOWS_PROGRAM = /(?:^|\/)(?:windows|%windir%|%systemroot%)\/.{0,200}\.exe$/;
const VIEWER = /\/(?:explorer|notepad|write|mspaint)\.exe$/;

const normal = (path: string): string => path.toLowerCase().replaceAll('\\', '/');

interface Listing {
  readonly paths: ReadonlySet<string>;
  readonly names: ReadonlySet<string>;
}

const listings = new WeakMap<readonly string[], Listing>();

function listingOf(siblings: readonly string[]): Listing {
  let listing = listings.get(siblings);
  if (!listing) {
    const paths = siblings.filter((name) => !name.endsWith('/')).map((name) => posix.normalize(normal(name)));
    listing = { paths: new Set(paths), names: new Set(paths.map((path) => posix.basename(path))) };
    listings.set(siblings, listing);
  }
  return listing;
}

/** `runsCommand` says that the target is a shell or a system tool, which runs a file whatever it is named. */
export function startsSibling(
  shortcut: Pick<Shortcut, 'target' | 'relativePath' | 'arguments'> & Pick<Item, 'name' | 'siblings'>,
  runsCommand: boolean,
): boolean {
  const { name, siblings } = shortcut;
  if (siblings.length === 0) return false;
  const { paths, names } = listingOf(siblings);
  const isBeside = (path: string): boolean =>
    paths.has(posix.join(posix.dirname(normal(name)), path.replace(/^%cd%/, '.')));
  if ([shortcut.target, shortcut.relativePath].map(normal).some((path) => isProgramName(path) && isBeside(path)))
    return true;
  const target = normal(shortcut.target);
  const runsFile = runsCommand || (WINDOWS_PROGRAM.test(target) && !VIEWER.test(target));
  const words = Array.from(normal(shortcut.arguments).matchAll(ARGUMENT), ([bare, quoted]) =>
    quoted === undefined ? [bare] : [quoted, ...(ABSOLUTE.test(quoted) ? [] : quoted.split(/[\s,;&|']/))],
  );
  return words.flat().some((word) => {
    if (ABSOLUTE.test(word)) return false;
    const file = posix.basename(word.replace(/^%(?:cd%|~dp0)/, ''));
    // rundll32 adds the extension itself.
    return runsFile ? names.has(file) || names.has(`${file}.dll`) : names.has(file) && isProgramName(file);
  });
}
