// Installs conda-forge's Node, and tells which packages' libraries it loads.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { filesUnder, ROOT, readJson } from '../project.js';

/**
 * OpenSSL has the install's prefix written into it, and loads its configuration, providers and certificates from there.
 * Only root can write beneath this one, and it gives /etc/ssl, as in the builds of nodejs.org.
 */
const COMPILED_PREFIX = '/etc';

/** Any system's is new enough. That is not so of libstdc++: Debian 12's is too old for this Node. */
const LEFT_TO_SYSTEM = 'libgcc_s.so.1';

export const hasMicromamba = () => !spawnSync('micromamba', ['--version']).error;

/** The package's licence files, and ours of the licence that it names: some packages have no text of it. */
function termsOf(prefix, { name, license, link, files }) {
  const terms = [
    ...filesUnder(join(link.source, 'info/licenses')),
    ...files.filter((file) => file.startsWith('share/licenses/')).map((file) => join(prefix, file)),
    join(ROOT, 'scripts/bundle/terms', `${license.split(' ')[0]}.txt`),
  ].filter((path) => existsSync(path));
  if (terms.length === 0) throw new Error(`${name} has no licence file. Add it to scripts/bundle/terms.`);
  return terms;
}

/** Paths that end in the name by which each is loaded. */
function librariesOf(node, prefix) {
  const listing = execFileSync('ldd', [node], { encoding: 'utf8', env: { PATH: process.env.PATH } });
  return [...listing.matchAll(/^\s*(\S+) => /gm)]
    .filter(([, name]) => name !== LEFT_TO_SYSTEM)
    .map(([, name]) => join(prefix, 'lib', name))
    .filter((path) => existsSync(path));
}

export function installNode(folder, major) {
  const source = ['--override-channels', '--channel', 'conda-forge', `nodejs=${major}`];
  const target = ['--prefix', folder, '--relocate-prefix', COMPILED_PREFIX];
  execFileSync('micromamba', ['create', '--quiet', '--yes', ...target, ...source], { stdio: ['ignore', 2, 2] });

  const prefix = realpathSync(folder);
  const path = join(prefix, 'bin/node');
  const libraries = librariesOf(path, prefix);
  const records = filesUnder(join(prefix, 'conda-meta'))
    .filter((file) => file.endsWith('.json'))
    .map((file) => readJson(file));
  const ownerOf = (file) => records.find(({ files }) => files.includes(relative(prefix, file)));
  const node = ownerOf(path);
  const packages = [...new Set(libraries.map(ownerOf))]
    .filter((record) => record !== node)
    .map((record) => ({ ...record, terms: termsOf(prefix, record) }));
  return { path, version: node.version, licence: termsOf(prefix, node)[0], libraries, packages };
}
