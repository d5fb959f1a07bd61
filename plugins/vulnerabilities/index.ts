import { type Component, parseComponents } from 'sallyport/formats';
import { defineEngine, type Item } from 'sallyport/plugin';
import { AdvisoryReader } from './advisories/database.js';
import { advisoryImporter } from './advisories/importer.js';
import { toFindings } from './findings.js';
import { withoutSuperseded } from './go-sum.js';
import { type Match, matchComponent } from './match.js';

/** A JAR's own Maven record names it better than its file name or manifest, and is read when it is unpacked. */
function isRecordedByMaven(item: Item, { ecosystem, name, inferred }: Component): boolean {
  const jar = item.type.id === 'jar' ? item : item.parent;
  if (ecosystem !== 'Maven' || !inferred || !jar) return false;
  return jar.bytes.includes(`/${name.split(':').at(-1)}/pom.properties`);
}

/** A manifest that repeats its JAR's file name adds nothing. */
function repeatsJarName(item: Item, { name, version, inferred }: Component): boolean {
  if (!inferred || item.parent?.type.id !== 'jar' || item.type.id === 'jar') return false;
  const [named] = item.parent.parse(parseComponents)?.components ?? [];
  return named?.name === name && named.version === version;
}

export default defineEngine({
  contract: 1,
  name: 'vulnerabilities',
  version: '1.0.0',
  description: 'Finds components with known vulnerabilities, by the OSV advisories that the operator imports.',
  importers: [advisoryImporter],
  setup: ({ content }) => content.map((set) => new AdvisoryReader(set.directory)),
  // A JAR is known by its name, which says nothing of a file that is no archive.
  accepts: ({ type, readings: [first] }) => type.isText || (type.id === 'jar' && first?.type.family === 'archive'),

  async scan(item, context) {
    const readers = context.state;
    const list = readers.length > 0 ? item.parse(parseComponents) : undefined;
    if (!list) return 'not-applicable';
    if (list.problem === 'too-large') context.incomplete('the lockfile is too large to check for vulnerabilities');
    if (list.problem === 'malformed')
      context.note('A malformed lockfile or manifest was not checked for vulnerabilities.');

    const matches: Match[] = [];
    for (const component of list.components) {
      if (context.timeIsUp) {
        context.incomplete('time ran out while checking for vulnerabilities');
        break;
      }
      const found = matchComponent(readers, component);
      if (found.length > 0 && !isRecordedByMaven(item, component) && !repeatsJarName(item, component))
        matches.push(...found);
    }
    for (const finding of toFindings(await withoutSuperseded(item, matches, context))) context.report(finding);
    return undefined;
  },
});
