// Lays out a bundle: `app` holds what `npm pack` would, `runtime` holds Node, and `bin` joins the two.
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ROOT, readJson } from '../project.js';

/** npm packs these whether or not `files` names them. */
const ALWAYS_PACKED = ['package.json', 'README.md', 'LICENSE'];

/** Where the archives of nodejs.org and the packages made from them keep the licence, beneath Node's prefix. */
const NODE_LICENCES = ['LICENSE', 'share/doc/node/LICENSE', 'share/doc/nodejs/LICENSE'];

const LAUNCHER = `#!/bin/sh
# Works through a link too. With exec, signals reach the server itself.
self=$(readlink -f "$0") || exit 2
root=\${self%/bin/*}
exec "$root/runtime/node" "$root/app/dist/src/cli/sallyport.cjs" "$@"
`;

const copy = (from, to, filter) => cpSync(from, to, { recursive: true, dereference: true, filter });

function copyProduct(app, { files }) {
  const excluded = files.filter((entry) => entry.startsWith('!')).map((entry) => join(ROOT, entry.slice(1)));
  for (const entry of [...ALWAYS_PACKED, ...files.filter((entry) => !entry.startsWith('!'))]) {
    copy(join(ROOT, entry), join(app, entry), (path) => !excluded.includes(path));
  }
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

function copyNode(runtime) {
  const prefix = dirname(dirname(process.execPath));
  const licence = NODE_LICENCES.map((path) => join(prefix, path)).find((path) => existsSync(path));
  if (!licence) throw new Error(`Node's LICENSE is not under ${prefix}. Use a Node from nodejs.org.`);
  copy(process.execPath, join(runtime, 'node'));
  copy(licence, join(runtime, 'LICENSE'));
}

export function stage(folder, manifest) {
  copyNode(join(folder, 'runtime'));
  copyProduct(join(folder, 'app'), manifest);
  copyDependencies(join(folder, 'app'));
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/sallyport'), LAUNCHER, { mode: 0o755 });
}
