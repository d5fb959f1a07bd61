// Lists the third-party code in a staged bundle, from the files that are really there.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { filesUnder, ROOT, readJson } from '../project.js';

const PACKAGE_MANIFEST = /node_modules\/(@[^/]+\/)?[^/]+\/package\.json$/;

/** Packages whose manifest does not give the terms of the code compiled into them. THIRD-PARTY.md explains each. */
const TRUE_LICENCES = {
  '@litko/yara-x-linux-x64-gnu': 'MIT AND BSD-3-Clause',
  '7z-wasm': 'LGPL-2.1-or-later AND LicenseRef-unRAR',
  'h264-mp4-encoder': 'MIT AND MPL-1.1',
  icu: 'Unicode-3.0',
  tldts: 'MIT AND MPL-2.0',
};

const npmUrl = (name, version) => `pkg:npm/${name.replace('@', '%40')}@${version}`;

function licenceOf({ name, license, licenses }) {
  const licence = TRUE_LICENCES[name] ?? license?.type ?? license ?? licenses?.map(({ type }) => type).join(' OR ');
  if (!licence || /^(SEE LICEN|UNLICENSED)/.test(licence)) throw new Error(`The licence of ${name} is not known.`);
  return licence;
}

/** The packages that Node would resolve from a folder, among those that its manifest names. */
function dependenciesOf(folder, app, names) {
  return names.flatMap((name) => {
    for (let parent = folder; parent.startsWith(app); parent = dirname(parent)) {
      const manifest = join(parent, 'node_modules', name, 'package.json');
      if (existsSync(manifest)) return [npmUrl(name, readJson(manifest).version)];
    }
    return [];
  });
}

function npmPackages(app) {
  const locked = readJson(ROOT, 'package-lock.json').packages;
  return filesUnder(app)
    .filter((path) => PACKAGE_MANIFEST.test(relative(app, path)))
    .map((path) => {
      const manifest = readJson(path);
      const { name, version, author, repository, dependencies, optionalDependencies } = manifest;
      const folder = dirname(path);
      return {
        name,
        version,
        purl: npmUrl(name, version),
        licence: licenceOf(manifest),
        author: author?.name ?? author,
        repository: repository?.url ?? repository,
        integrity: locked[relative(app, folder).replace(/^dist\//, '')]?.integrity,
        folder,
        dependsOn: dependenciesOf(folder, app, Object.keys({ ...dependencies, ...optionalDependencies })),
      };
    });
}

/** These are compiled into the dashboard, and its build lists them. */
function dashboardPackages(app) {
  const notices = readFileSync(join(app, 'dist/web/licenses.txt'), 'utf8');
  const font = readJson(ROOT, 'node_modules/@fontsource-variable/inter/package.json');
  return [...notices.matchAll(/^## (\S+) - (\S+) \((.+)\)$/gm)]
    .map((match) => match.slice(1))
    .concat([[font.name, font.version, font.license]])
    .map(([name, version, licence]) => ({ name, version, purl: npmUrl(name, version), licence }));
}

function generic(name, version, licence) {
  return { name, version, purl: `pkg:generic/${name}@${version}`, licence };
}

function sqlite(app) {
  const header = readFileSync(join(app, 'dist/node_modules/better-sqlite3/deps/sqlite3/sqlite3.h'), 'utf8');
  const [, version] = /#define SQLITE_VERSION\s+"(.+)"/.exec(header);
  return { ...generic('sqlite', version, 'blessing'), cpe: `cpe:2.3:a:sqlite:sqlite:${version}:*:*:*:*:*:*:*` };
}

function condaPackage(record) {
  const { name, version, build, subdir, terms } = record;
  const purl = `pkg:conda/${name}@${version}?build=${build}&channel=conda-forge&subdir=${subdir}`;
  return { name, version, purl, licence: licenceOf(record), terms };
}

/** Node, and the libraries that are carried for it. */
function runtimePackages(folder, { version, packages }) {
  const libraries = packages.map(condaPackage);
  const cpe = `cpe:2.3:a:nodejs:node.js:${version}:*:*:*:*:*:*:*`;
  const dependsOn = libraries.map(({ purl }) => purl);
  return [{ ...generic('node', version, 'MIT'), cpe, type: 'application', folder, dependsOn }, ...libraries];
}

/** One entry for each name and version. Those with files of their own in the bundle have a `folder` or `terms`. */
export function listComponents(folder, runtime) {
  const app = join(folder, 'app');
  const node = runtimePackages(join(folder, 'runtime'), runtime);
  const all = [...dashboardPackages(app), ...npmPackages(app), sqlite(app), ...node];
  const distinct = new Map(all.map((component) => [component.purl, component]));
  return [...distinct.values()].sort((a, b) => a.name.localeCompare(b.name, 'en'));
}
