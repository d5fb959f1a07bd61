// The ecosystems whose files each take a few lines to read.
import { entriesOf, field, matchPairs, type Pair, parseToml, textOf, valuesOf } from './component.js';

/** A crate of the workspace, or one given by its path, has no source. Nor has a published crate in its own archive. */
export function readCargoLock(text: string, path: string): Pair[] {
  const folder = path.split('/').at(-2);
  return valuesOf(field(parseToml(text), 'package')).flatMap((entry): Pair[] => {
    const [name, version, source = ''] = ['name', 'version', 'source'].map((key) => textOf(field(entry, key)));
    const isPublished = source ? /^(registry|sparse)\+/.test(source) : folder === `${name}-${version}`;
    return isPublished ? [[name, version]] : [];
  });
}

/** After a hyphen comes the platform, since RubyGems writes pre-releases with a dot. */
export function readGemfileLock(text: string): Pair[] {
  return text
    .split(/^(?=\S)/m)
    .filter((section) => !/^(GIT|PATH|PLUGIN SOURCE)\b/.test(section))
    .flatMap((section) => matchPairs(section, /^ {4}([\w.-]+) \((\d[\w.]*)[-)]/gm));
}

export function readComposerLock(text: string): Pair[] {
  const lock: unknown = JSON.parse(text);
  const lists = Array.isArray(lock) ? [lock] : [field(lock, 'packages'), field(lock, 'packages-dev')];
  const packages = lists.flatMap(valuesOf);
  // Packagist's packages have a source on GitHub too, and differ from a fork only in having their installs counted.
  // Some mirrors count none.
  const areCounted = packages.some((entry) => field(entry, 'notification-url'));
  const isFromRegistry = (entry: unknown): boolean => {
    const dist = field(entry, 'dist');
    if (field(entry, 'notification-url') || !(dist ?? field(entry, 'source'))) return true;
    return !areCounted && /^https?:/.test(textOf(field(dist, 'url')));
  };
  return packages.filter(isFromRegistry).map((entry) => [field(entry, 'name'), field(entry, 'version')]);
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
