// Lays out a bundle: `app` holds what `npm pack` would, `runtime` and `lib` hold Node, and `bin` joins them.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import { filesUnder, ROOT, readJson } from '../project.js';

/** npm packs these whether or not `files` names them. */
const ALWAYS_PACKED = ['package.json', 'README.md', 'LICENSE'];

const LAUNCHER = `#!/bin/sh
# Works through a link too. With exec, signals reach the server itself.
self=$(readlink -f "$0") || exit 2
root=\${self%/bin/*}
exec "$root/runtime/node" "$root/app/dist/src/cli/sallyport.cjs" "$@"
`;

const copy = (from, to, filter) => cpSync(from, to, { recursive: true, dereference: true, filter });

/** The files that an entry of `files` names: a file, a folder, or those of one name anywhere in a folder. */
function filesOf(entry) {
  const [top, name] = entry.split('/**/');
  if (statSync(join(ROOT, top)).isFile()) return [entry];
  const files = filesUnder(join(ROOT, top)).map((file) => relative(ROOT, file));
  return files.filter((file) => !name || basename(file) === name);
}

/** What `npm pack` takes, dependencies apart. */
export function packedFiles() {
  const { files } = readJson(ROOT, 'package.json');
  const isExcluded = (file) => files.some((entry) => entry.startsWith('!') && file.startsWith(`${entry.slice(1)}/`));
  return [...ALWAYS_PACKED, ...files.filter((entry) => !entry.startsWith('!'))]
    .flatMap(filesOf)
    .filter((file) => !isExcluded(file));
}

function isForLinuxX64(locked) {
  const allows = (list, value) => !list || list.includes(value);
  return !locked.optional || (allows(locked.os, 'linux') && allows(locked.cpu, 'x64') && allows(locked.libc, 'glibc'));
}

function copyDependencies(app) {
  for (const [path, locked] of Object.entries(readJson(ROOT, 'package-lock.json').packages)) {
    if (path === '' || locked.dev || !isForLinuxX64(locked)) continue;
    const source = join(ROOT, path);
    if (!existsSync(source) || readJson(source, 'package.json').version !== locked.version) {
      throw new Error(`${path} is not installed as package-lock.json has it. Run npm ci.`);
    }
    // Nested packages have their own entries. The bare-* packages carry binaries of every platform for the Bare runtime.
    const isLeftOut = (file) =>
      file === join(source, 'node_modules') ||
      (basename(path).startsWith('bare-') && file === join(source, 'prebuilds'));
    copy(source, join(app, path), (file) => !isLeftOut(file));
  }
}

/** As an install of the package does, under the Node that will load it. */
function compileFor(node, app) {
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  execFileSync(node, [join(app, 'scripts/postinstall.js')], { env, stdio: ['ignore', 2, 2] });
  const build = join(app, 'dist/node_modules/better-sqlite3/build');
  const addon = join(build, 'Release/better_sqlite3.node');
  const compiled = readFileSync(addon);
  rmSync(build, { recursive: true });
  mkdirSync(dirname(addon), { recursive: true });
  writeFileSync(addon, compiled, { mode: 0o755 });
}

export function stage(folder, runtime) {
  const app = join(folder, 'app');
  copy(runtime.path, join(folder, 'runtime/node'));
  // Node looks for these in $ORIGIN/../lib.
  for (const path of runtime.libraries) copy(path, join(folder, 'lib', basename(path)));
  copy(runtime.licence, join(folder, 'runtime/LICENSE'));
  for (const file of packedFiles()) copy(join(ROOT, file), join(app, file));
  copyDependencies(app);
  compileFor(runtime.path, app);
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/sallyport'), LAUNCHER, { mode: 0o755 });
}
