// A package from git, a folder or a tarball may have any name, and is not the registry's package of that name.
import satisfies from 'semver/functions/satisfies.js';
import { entriesOf, field, matchPairs, type Pair, textOf } from './component.js';

const NONE: Pair = [undefined, undefined];
const MAX_SPEC_LENGTH = 2048;
const MAX_OVERRIDES_OF_ONE_NAME = 100;
const EXACT_VERSION = /^(?:=\s*)?v?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)$/;
const MODULES_FOLDER = 'node_modules/';
const NAME = String.raw`(?:@[\w.~-]+\/)?[\w.~-]+`;
const VERSION = String.raw`\d+\.\d+\.\d[a-z\d.+-]*`;
/** Where npm and its mirrors, then GitHub Packages, keep a package's tarball. */
const REGISTRY_PATHS = [
  new RegExp(String.raw`\/((?:@[\w.~-]+\/)?([\w.~-]+))\/(?:-|download)\/(?:@[\w.~-]+\/)?\2-(${VERSION})\.tgz$`, 'i'),
  new RegExp(String.raw`\/download\/(@[\w.~-]+\/([\w.~-]+))\/(${VERSION})\/\w+$`, 'i'),
];
/** `/name/1.2.3` up to format 5, then `name@1.2.3`. The peers that it was resolved with may follow. */
const PNPM_KEY = new RegExp(`^['"]?\\/?(${NAME})[@/](${VERSION})[_('":]`, 'i');

/** The registry package that is served at `url`, whatever name it is installed under. */
function packageAt(url: string): Pair | undefined {
  if (!/^https?:\/\//.test(url) || url.length > MAX_SPEC_LENGTH) return undefined;
  const path = url
    .replace(/[?#].*/, '')
    .replace(/%2f/gi, '/')
    .replaceAll('%40', '@');
  const [, name, , version] = REGISTRY_PATHS.map((form) => form.exec(path)).find(Boolean) ?? [];
  return name ? [name, version] : undefined;
}

/** `name@spec` */
function splitDescriptor(descriptor: string): [name: string, spec: string] {
  const at = descriptor.indexOf('@', 1);
  return at < 0 ? [descriptor, ''] : [descriptor.slice(0, at), descriptor.slice(at + 1)];
}

/** `npm:other@1.2.3` installs another package under this name. To Yarn, `npm:1.2.3` is this one. */
function unalias(name: string, spec: string): [name: string, spec: string] {
  if (!spec.startsWith('npm:')) return [name, spec];
  const [other, range] = splitDescriptor(spec.slice('npm:'.length));
  return range ? [other, range] : [name, other];
}

/** What `spec` installs, if it is one version from the registry. */
function pinOf(name: string, spec: string): Pair {
  const [real, range] = unalias(name, spec.trim());
  return packageAt(range) ?? [real, EXACT_VERSION.exec(range)?.[1]];
}

/** A lockfile may leave out the registry's addresses. A private registry may lay them out in its own way. */
function lockedPackage(pair: Pair, resolved: string): Pair {
  const isRegistry = !resolved || (resolved.startsWith('http') && /\/-\/(?!archive|raw|jobs|releases)/.test(resolved));
  return packageAt(resolved) ?? (isRegistry ? pair : NONE);
}

export function readPackageLock(text: string): Pair[] {
  const lock: unknown = JSON.parse(text);
  const packages = entriesOf(field(lock, 'packages')).filter(([path]) => path.includes(MODULES_FOLDER));
  if (packages.length > 0) {
    return packages.map(([path, entry]) => {
      const name = field(entry, 'name') ?? path.slice(path.lastIndexOf(MODULES_FOLDER) + MODULES_FOLDER.length);
      return lockedPackage([name, field(entry, 'version')], textOf(field(entry, 'resolved')));
    });
  }
  // Version 1 is a tree, in which `version` is the address of whatever is not from the registry.
  const tree = entriesOf(field(lock, 'dependencies'));
  for (const [, entry] of tree) for (const nested of entriesOf(field(entry, 'dependencies'))) tree.push(nested);
  return tree.map(([name, entry]) =>
    lockedPackage(pinOf(name, textOf(field(entry, 'version'))), textOf(field(entry, 'resolved'))),
  );
}

/** The overrides of npm, pnpm and Yarn, by the name that they apply to. */
function readOverrides(manifest: unknown): Map<string, { range: string; spec: string }[]> {
  const tables = [
    field(field(manifest, 'pnpm'), 'overrides'),
    field(manifest, 'resolutions'),
    field(manifest, 'overrides'),
  ];
  const overrides = new Map<string, { range: string; spec: string }[]>();
  for (const [selector, given] of tables.flatMap(entriesOf)) {
    const [name, range] = splitDescriptor(selector);
    const spec = textOf(field(given, '.') ?? given);
    const others = overrides.get(name) ?? [];
    // `$name` stands for the dependency's own version.
    const isUsable = spec && !spec.startsWith('$') && range.length < MAX_SPEC_LENGTH;
    if (isUsable && others.length < MAX_OVERRIDES_OF_ONE_NAME)
      overrides.set(name, [...others, { range: range.replace(/^npm:/, ''), spec }]);
  }
  return overrides;
}

export function readPackageJson(text: string, path: string): Pair[] {
  const manifest: unknown = JSON.parse(text);
  // Installing a published package leaves out what it was developed with, and its overrides.
  const isPublished = path.includes(MODULES_FOLDER) || path.startsWith('package/');
  const sections = ['dependencies', 'optionalDependencies', ...(isPublished ? [] : ['devDependencies'])];
  const overrides = readOverrides(isPublished ? undefined : manifest);
  const pinned = sections
    .flatMap((section) => entriesOf(field(manifest, section)))
    .map(([name, given]) => {
      const spec = textOf(given);
      const override = overrides.get(name)?.find(({ range }) => !range || range === spec || satisfies(spec, range));
      return pinOf(name, override?.spec ?? spec);
    });
  return field(manifest, 'private') ? pinned : [[field(manifest, 'name'), field(manifest, 'version')], ...pinned];
}

export function readYarnLock(text: string): Pair[] {
  return text.split(/^(?=[^\s#])/m).map((entry) => {
    const property = (key: string): string => new RegExp(`^ {2}${key}:? "?([^"\\s]+)`, 'm').exec(entry)?.[1] ?? '';
    // Since Yarn 2. A patched package is listed unpatched too.
    if (property('resolution')) return pinOf(...splitDescriptor(property('resolution').replace(/::.*/, '')));
    const [heading = ''] = entry.split('\n', 1);
    if (!heading.includes('@')) return NONE;
    const asked = heading
      .replace(/"|:\s*$/g, '')
      .split(', ')
      .map((descriptor) => unalias(...splitDescriptor(descriptor)));
    const resolved = property('resolved');
    // Only what is not from the registry is asked for with a colon or a slash, as in `file:a` or `user/repository`.
    const isDirect = asked.some(([, spec]) => /[:/]/.test(spec)) || /^git|\.git#|codeload\./.test(resolved);
    return packageAt(resolved) ?? (isDirect ? NONE : [asked[0]?.[0], property('version')]);
  });
}

/** Only `packages` says what is installed. Keys of the same form, as in `overrides`, name what is not. */
export function readPnpmLock(text: string): Pair[] {
  return text
    .split(/^(?=[^\s#])/m)
    .filter((section) => section.startsWith('packages:'))
    .flatMap((section) => section.split(/^ {2}(?=\S)/m))
    .map((entry) => {
      const tarball = /\btarball: ['"]?([^\s,}'"]+)/.exec(entry)?.[1] ?? '';
      const [, name, version] = PNPM_KEY.exec(entry) ?? [];
      return packageAt(tarball) ?? [name, version];
    });
}

export function readBunLock(text: string): Pair[] {
  return matchPairs(text, /^ {4}"[^"\n]+": \["(@?[^@"\n]+)@([^"\n]*)"/gm).map(([name, spec]) =>
    pinOf(textOf(name), textOf(spec)),
  );
}
