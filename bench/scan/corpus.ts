// A fixed mix of ordinary files from this machine. The same packages always give the same list.
import { hash } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { MB } from '../../src/base/units.js';

const MAX_FILE_BYTES = 2 * MB;

const KINDS = [
  { name: 'programs', share: 0.2, folders: ['/usr/bin', '/usr/sbin'], pattern: /./ },
  { name: 'package documentation', share: 0.3, folders: ['/usr/share/doc'], pattern: /./ },
  {
    name: 'JavaScript, JSON and Markdown',
    share: 0.4,
    folders: [join(PACKAGE_ROOT, 'node_modules')],
    pattern: /\.(js|json|md)$/,
  },
  {
    name: 'archives, images and PDFs',
    share: 0.1,
    folders: ['/usr/share'],
    pattern: /\.(zip|jar|tgz|tar\.\w+|png|jpg|gif|pdf)$/,
  },
];

/** Scanners' own test files are made to be flagged. */
const NOT_ORDINARY = /clamav-testfiles/;

function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesUnder(path);
    return entry.isFile() ? [path] : [];
  });
}

/** Ordering by a hash of the path spreads the choice over packages, and interleaves the kinds. */
function shuffled(paths: readonly string[]): string[] {
  const keyed = paths.map((path) => ({ path, key: hash('sha1', path.replace(PACKAGE_ROOT, '')) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ path }) => path);
}

export function ordinaryFiles(count: number): string[] {
  const chosen = new Set<string>();
  for (const { name, share, folders, pattern } of KINDS) {
    const wanted = chosen.size + Math.round(count * share);
    const candidates = folders.flatMap(filesUnder).filter((path) => pattern.test(path) && !NOT_ORDINARY.test(path));
    for (const path of shuffled(candidates)) {
      if (chosen.size < wanted && statSync(path).size <= MAX_FILE_BYTES) chosen.add(path);
    }
    if (chosen.size < wanted) throw new Error(`This machine has too few ${name} under ${folders.join(' and ')}.`);
  }
  return shuffled([...chosen]);
}

/** Most of ClamAV's signatures are for these. */
export function windowsPrograms(): string[] {
  const paths = filesUnder('/usr/share/nsis').filter((path) => /\.(exe|dll)$|\/Stubs\/\w+-/.test(path));
  if (paths.length === 0) throw new Error("The benchmark needs Windows programs: install Debian's nsis.");
  return shuffled(paths);
}
