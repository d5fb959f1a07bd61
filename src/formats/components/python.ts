import { entriesOf, field, matchPairs, type Pair, parseToml, textOf, valuesOf } from './component.js';

const PIN = String.raw`([A-Za-z\d][\w.-]{0,200}) {0,9}(?:\[[^\]\n]{0,200}\])? {0,9}\(?===? {0,9}(\d[\w.!+*-]{0,99})`;
const REQUIREMENT = new RegExp(String.raw`^[ \t]{0,99}${PIN}`, 'gm');
/** The keys by which Poetry, uv, PDM, Pipenv and pylock.toml take a package from somewhere other than an index. */
const DIRECT_SOURCES = 'git hg svn bzr vcs path directory editable virtual workspace file url archive'.split(' ');

const canonicalName = (name: unknown): string =>
  textOf(name)
    .toLowerCase()
    .replace(/[-_.]+/g, '-');

/** The address of one of PyPI's own files is no other source. */
function isDirect(source: unknown): boolean {
  return DIRECT_SOURCES.some((key) => {
    const place = field(source, key);
    return place && !textOf(field(place, 'url') ?? place).startsWith('https://files.pythonhosted.org/');
  });
}

export function readRequirements(text: string): Pair[] {
  return matchPairs(text.replaceAll('\t', ' '), REQUIREMENT);
}

/** PEP 508 pins in any string, since each tool has lists of its own. */
function pinsIn(document: unknown): Pair[] {
  const values = [document];
  for (const value of values) for (const inner of valuesOf(value)) values.push(inner);
  return values.flatMap((value) => (typeof value === 'string' ? readRequirements(value.split('\n', 1)[0] ?? '') : []));
}

/** A `pyproject.toml` or a `Pipfile`. In Poetry's tables a bare version is exact. */
export function readPyproject(text: string): Pair[] {
  const project = parseToml(text);
  const [poetry, uv] = ['poetry', 'uv'].map((tool) => field(field(project, 'tool'), tool));
  const tables = [
    field(poetry, 'dependencies'),
    field(poetry, 'dev-dependencies'),
    ...valuesOf(field(poetry, 'group')).map((group) => field(group, 'dependencies')),
    field(project, 'packages'),
    field(project, 'dev-packages'),
    field(uv, 'sources'),
  ];
  // A list holds one specification for each platform.
  const specified = tables.flatMap(entriesOf).map(([name, given]) => ({ name, specs: [given].flat() }));
  const tablePins = specified.flatMap(({ name, specs }) =>
    specs.map((spec): Pair => [name, name !== 'python' && textOf(field(spec, 'version') ?? spec).replace(/^=+ */, '')]),
  );
  const overrides = valuesOf(field(uv, 'override-dependencies')).map(textOf);
  const overridden = overrides.filter((line) => !line.includes(';')).map((line) => /^[\w.-]+/.exec(line)?.[0]);
  const direct = specified.filter(({ specs }) => specs.every(isDirect)).map(({ name }) => name);
  const replaced = new Set([...overridden, ...direct].map(canonicalName));
  return [
    ...[...pinsIn(project), ...tablePins].filter(([name]) => !replaced.has(canonicalName(name))),
    ...pinsIn(overrides),
  ];
}

/** The lockfiles of Poetry, uv and PDM, and pylock.toml. Poetry calls an index other than PyPI `legacy`. */
export function readPythonLock(text: string): Pair[] {
  const lock = parseToml(text);
  return valuesOf(field(lock, 'package') ?? field(lock, 'packages'))
    .filter((entry) => {
      const source = field(entry, 'source');
      return !isDirect(entry) && (field(source, 'type') === 'legacy' || !isDirect(source));
    })
    .map((entry) => [field(entry, 'name'), field(entry, 'version')]);
}

export function readPipfileLock(text: string): Pair[] {
  return entriesOf(JSON.parse(text))
    .flatMap(([, section]) => entriesOf(section))
    .filter(([, entry]) => !isDirect(entry))
    .map(([name, entry]) => {
      const pin = field(entry, 'version');
      return [name, typeof pin === 'string' && pin.replace(/^=+/, '')];
    });
}

/** A wheel's METADATA or a source distribution's PKG-INFO. */
export function readCoreMetadata(text: string): Pair[] {
  const [headers = ''] = text.split('\n\n', 1);
  return [[/^Name: *(\S+)/im.exec(headers)?.[1], /^Version: *(\S+)/im.exec(headers)?.[1]]];
}
