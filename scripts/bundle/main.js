// `npm run bundle [-- FOLDER]`: one archive of the built product, its dependencies and a supported Node.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { filesUnder, ROOT, readJson } from '../project.js';
import { listComponents } from './components.js';
import { systemNeeds } from './elf.js';
import { licenceNotices } from './licences.js';
import { chooseRuntime } from './runtime.js';
import { sbomOf } from './sbom.js';
import { stage } from './stage.js';

const sha256 = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');
const checksums = (folder, paths) => paths.map((path) => `${sha256(path)}  ${relative(folder, path)}\n`).join('');

function readme({ version }, runtime, needs) {
  const libstdcxx = needs.glibcxx ? ` and libstdc++ (GLIBCXX_${needs.glibcxx} or later)` : '';
  return `Sallyport ${version}, with Node ${runtime.version}

Needs Linux on x64 with glibc ${needs.glibc} or later, and libgcc_s${libstdcxx}.
It needs no Node, no compiler and no network.

  sha256sum --check --quiet SHA256SUMS
  bin/sallyport serve

app/docs/install.md        installing, and the systemd unit
sbom.cdx.json              what is inside, as CycloneDX
THIRD-PARTY-LICENSES.txt   the terms of all that is not ours
`;
}

function describe(folder, manifest, runtime) {
  const write = (name, text) => writeFileSync(join(folder, name), text);
  const needs = systemNeeds(filesUnder(folder));
  const components = listComponents(folder, runtime);
  write('README.txt', readme(manifest, runtime, needs));
  write('THIRD-PARTY-LICENSES.txt', licenceNotices(folder, components));
  write('sbom.cdx.json', `${JSON.stringify(sbomOf(manifest, components), null, 2)}\n`);
  copyFileSync(join(ROOT, 'LICENSE'), join(folder, 'LICENSE'));
  write('SHA256SUMS', checksums(folder, filesUnder(folder).sort()));
  return needs;
}

function bundle(destination, scratch) {
  if (process.platform !== 'linux' || process.arch !== 'x64') throw new Error('A bundle is made on Linux x64.');
  const runtime = chooseRuntime(scratch);
  const manifest = readJson(ROOT, 'package.json');
  const name = `${manifest.name}-${manifest.version}-linux-x64`;
  stage(join(scratch, name), runtime);
  const needs = describe(join(scratch, name), manifest, runtime);

  mkdirSync(destination, { recursive: true });
  const archive = join(destination, `${name}.tar.gz`);
  // Whatever the builder's user and umask, a service's user can read all of it and change none.
  const ownership = ['--owner=0', '--group=0', '--numeric-owner', '--mode=u+w,a+rX,go-w'];
  execFileSync('tar', ['-czf', `${archive}.partial`, '--sort=name', ...ownership, '-C', scratch, name]);
  renameSync(`${archive}.partial`, archive);
  writeFileSync(`${archive}.sha256`, checksums(destination, [archive]));
  copyFileSync(join(scratch, name, 'sbom.cdx.json'), join(destination, `${name}.cdx.json`));
  console.error(`It holds Node ${runtime.version}, and needs glibc ${needs.glibc} or later.`);
  console.log(archive);
}

const [folder] = process.argv.slice(2);
if (folder?.startsWith('-') || process.argv.length > 3) {
  console.error('Usage: npm run bundle [-- FOLDER]');
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), 'sallyport-bundle-'));
try {
  bundle(folder ? resolve(process.env.INIT_CWD ?? '.', folder) : join(ROOT, 'release'), scratch);
} catch (error) {
  console.error(`No bundle was made: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
