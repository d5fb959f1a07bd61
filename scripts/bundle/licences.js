// Gathers the terms of everything in a bundle into one text.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder } from '../project.js';

const NOTICE_FILE = /licen[cs]e|copying|notice/i;
const RULE = '='.repeat(100);

const read = (...path) => readFileSync(join(...path), 'utf8').trim();
const section = (title, text) => `${RULE}\n${title}\n${RULE}\n\n${text}\n`;

/** For a package that names its licence and ships no text. Ours is the Apache licence. */
function standardText(app, name, licence) {
  const path = licence === 'Apache-2.0' ? join(app, 'LICENSE') : join(app, 'licenses', `${licence}.txt`);
  if (!existsSync(path)) throw new Error(`${name} has no licence file. Add licenses/${licence}.txt.`);
  return read(path);
}

const noticeFilesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => join(folder, entry.name));

function noticeOf(app, component) {
  const { name, version, licence, author, repository, folder, terms = noticeFilesIn(folder) } = component;
  const own = terms.map((path) => read(path));
  const origin = [author && `By ${author}`, repository && `Source: ${repository}`].filter(Boolean).join('\n');
  const texts = own.length > 0 ? own : licence.split(' AND ').map((id) => standardText(app, name, id));
  return section(`${name} ${version} (${licence})`, [origin, ...texts].filter(Boolean).join('\n\n'));
}

export function licenceNotices(folder, components) {
  const app = join(folder, 'app');
  const cards = filesUnder(join(app, 'models')).filter((path) => path.endsWith('README.md'));
  return [
    `${read(app, 'THIRD-PARTY.md')}\n`,
    ...components.filter(({ folder, terms }) => folder ?? terms).map((component) => noticeOf(app, component)),
    section("The dashboard's libraries", read(app, 'dist/web/licenses.txt')),
    section("The dashboard's typeface", read(app, 'dist/web/font-license.txt')),
    ...cards.map((path) => section("A model's card, with its base model and data", read(path))),
    ...readdirSync(join(app, 'licenses')).map((name) => section(`Licence text: ${name}`, read(app, 'licenses', name))),
  ].join('\n');
}
