import { matchPairs, type Pair } from './component.js';

const MAX_PROPERTY_DEPTH = 5;
const MAX_VALUE_LENGTH = 300;

/** What stands between each `open` and `close`, and the text around that. */
function cutElements(xml: string, open: string, close: string): { inside: string[]; outside: string } {
  const inside: string[] = [];
  let outside = '';
  let at = 0;
  for (let start = xml.indexOf(open); start >= 0; start = xml.indexOf(open, at)) {
    const end = xml.indexOf(close, start + open.length);
    if (end < 0) break;
    outside += xml.slice(at, start);
    inside.push(xml.slice(start + open.length, end));
    at = end + close.length;
  }
  return { inside, outside: outside + xml.slice(at) };
}

const elements = (xml: string, name: string): string[] => cutElements(xml, `<${name}>`, `</${name}>`).inside;
const without = (xml: string, name: string): string => cutElements(xml, `<${name}>`, `</${name}>`).outside;
const valueOfElement = (xml: string, name: string): string | undefined => elements(xml, name)[0]?.trim();

export const withoutComments = (xml: string): string => cutElements(xml, '<!--', '-->').outside;

function readProperties(pom: string): Map<string, string> {
  // The project's own properties come last, and so count over those of profiles that may not be active.
  const blocks = [...elements(pom, 'profiles'), ['profiles', 'build'].reduce(without, pom)].flatMap((part) =>
    elements(part, 'properties'),
  );
  const declared = blocks.flatMap((block) => [...block.matchAll(/<([\w.-]+)>([^<]*)</g)]);
  const properties = new Map(declared.map(([, key = '', value = '']) => [key, value.trim()]));
  const own = ['parent', 'dependencies', 'build', 'profiles'].reduce(without, pom);
  for (const name of ['groupId', 'version']) {
    const value = valueOfElement(own, name) ?? valueOfElement(elements(pom, 'parent')[0] ?? '', name);
    if (value) properties.set(`project.${name}`, value);
  }
  return properties;
}

export function readPom(text: string, path: string): Pair[] {
  // The copy inside a JAR lists what the JAR needs, not what it holds.
  if (path.includes('META-INF/maven/')) return [];
  const pom = withoutComments(text);
  const properties = readProperties(pom);
  const resolve = (xml: string, name: string): string => {
    let value = valueOfElement(xml, name) ?? '';
    for (let depth = 0; depth < MAX_PROPERTY_DEPTH && value.length <= MAX_VALUE_LENGTH; depth++) {
      value = value.replace(
        /\$\{([\w.-]+)\}/g,
        (whole, key) => properties.get(key)?.slice(0, MAX_VALUE_LENGTH) ?? whole,
      );
    }
    return value;
  };
  const dependenciesIn = (xml: string): Pair[] =>
    elements(without(xml, 'exclusions'), 'dependency')
      .filter((dependency) => !dependency.includes('<systemPath>'))
      .map((dependency) => [
        `${resolve(dependency, 'groupId')}:${resolve(dependency, 'artifactId')}`,
        resolve(dependency, 'version').replace(/^\[([^,]+)\]$/, '$1'),
      ]);
  // A dependency's own version counts over the managed one, which then serves only a parent's modules.
  const direct = dependenciesIn(['profiles', 'dependencyManagement', 'build'].reduce(without, pom));
  const versioned = new Set(direct.filter(([, version]) => version).map(([name]) => name));
  const isParent = valueOfElement(pom, 'packaging') === 'pom';
  const managed = elements(pom, 'dependencyManagement').flatMap(dependenciesIn);
  return [
    ...managed.filter(([name]) => isParent || !versioned.has(name)),
    ...dependenciesIn(without(pom, 'dependencyManagement')),
  ];
}

export function readPomProperties(text: string): Pair[] {
  const values = new Map(matchPairs(text, /^(groupId|artifactId|version) *[=:] *(\S+)/gm));
  return [[values.has('groupId') && `${values.get('groupId')}:${values.get('artifactId')}`, values.get('version')]];
}

export function readJarManifest(text: string): Pair[] {
  const [main = ''] = text.replaceAll('\n ', '').split('\n\n', 1);
  const headers = new Map(matchPairs(main, /^([\w-]+): *(.*)/gm).map(([key, value]) => [key, String(value).trim()]));
  const group = headers.get('Implementation-Vendor-Id');
  const title = headers.get('Implementation-Title');
  return [[title && group ? `${group}:${title}` : title, headers.get('Implementation-Version')]];
}

/** `artifact-1.2.3.jar` */
export function readJarName(fileName: string): Pair[] {
  const [, artifact, version] = /^([\w.-]{1,255}?)-(\d+\.\d[\w.-]{0,255})\.[jwea]ar$/i.exec(fileName) ?? [];
  return /-(sources|javadoc)$/.test(version ?? '') ? [] : [[artifact, version]];
}
