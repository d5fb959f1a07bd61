// The ecosystems whose files each take a few lines to read.
import { entriesOf, field, matchPairs, type Pair } from './component.js';

/** The `[[package]]` tables that Cargo, Poetry, uv and PDM write, without the project's own packages. */
export function readTomlLock(text: string): Pair[] {
  return text
    .split(/^\[/m)
    .filter((table) => /^\[packages?\]\]/.test(table) && !/^source = \{ (editable|virtual)/m.test(table))
    .map((table) => [/^name *= *["']([^"'\n]+)/m.exec(table)?.[1], /^version *= *["']([^"'\n]+)/m.exec(table)?.[1]]);
}

export function readGoMod(text: string): Pair[] {
  const required: [string, string][] = [];
  const replacements = new Map<string, Pair>();
  let block = '';
  for (const line of text.replace(/\/\/.*|"/g, '').split('\n')) {
    const words = line.trim().split(/\s+/);
    if (words[0] === ')') block = '';
    const directive = block || words.shift();
    if (words[0] === '(') block = directive ?? '';
    else if (directive === 'require') required.push([words[0] ?? '', words[1] ?? '']);
    else if (directive === 'replace') {
      const arrow = words.indexOf('=>');
      replacements.set(words.slice(0, arrow).join(' '), [words[arrow + 1], words[arrow + 2]]);
    }
  }
  return required.map((pair) => replacements.get(pair.join(' ')) ?? replacements.get(pair[0]) ?? pair);
}

/** A line that ends in `/go.mod` is a version that was only considered. */
export function readGoSum(text: string): Pair[] {
  return matchPairs(text, /^(\S+) (v[^\s/]+) h1:/gm);
}

/** After a hyphen comes the platform, since RubyGems writes pre-releases with a dot. */
export function readGemfileLock(text: string): Pair[] {
  return matchPairs(text, /^ {4}([\w.-]+) \((\d[\w.]*)[-)]/gm);
}

export function readComposerLock(text: string): Pair[] {
  const lock: unknown = JSON.parse(text);
  const lists = Array.isArray(lock) ? [lock] : [field(lock, 'packages'), field(lock, 'packages-dev')];
  return lists.flatMap(entriesOf).map(([, entry]) => [field(entry, 'name'), field(entry, 'version')]);
}

export function readComposerJson(text: string): Pair[] {
  const manifest: unknown = JSON.parse(text);
  const required = ['require', 'require-dev'].flatMap((section) => entriesOf(field(manifest, section)));
  return [[field(manifest, 'name'), field(manifest, 'version')], ...required];
}

export function readPubspecLock(text: string): Pair[] {
  return text
    .split(/^ {2}(?=\w)/m)
    .filter((entry) => /^ {4}source: hosted/m.test(entry))
    .map((entry) => [/^\w+/.exec(entry)?.[0], /^ {4}version: "?([^"\s]+)/m.exec(entry)?.[1]]);
}

export function readMixLock(text: string): Pair[] {
  return matchPairs(text, /\{:hex, :"?(\w+)"?, "([^"\n]{1,99})"/g);
}
