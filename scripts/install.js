// Installs dependencies when they are missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

function isInstalled() {
  const locked = readJson('package-lock.json').packages;
  const names = Object.keys({ ...locked[''].dependencies, ...locked[''].devDependencies });
  return names.every((name) => {
    const folder = `node_modules/${name}`;
    const manifest = `${folder}/package.json`;
    return existsSync(join(root, manifest)) && readJson(manifest).version === locked[folder].version;
  });
}

if (!isInstalled()) {
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    console.error('node_modules is a link to an install that does not match package-lock.json. Update one of the two.');
    process.exit(1);
  }
  console.error('Installing dependencies. The first time, compiling SQLite can take two minutes.');
  const env = { ...process.env, ONNXRUNTIME_NODE_INSTALL: 'skip' };
  // node-gyp would download Node's headers, although most installs of Node come with them.
  const prefix = dirname(dirname(process.execPath));
  if (existsSync(join(prefix, 'include/node/node.h'))) env.npm_config_nodedir ??= prefix;
  // Unlike `npm ci`, this keeps what is installed already, so SQLite is not compiled again for every new package.
  const { status } = spawnSync('npm', ['install', '--no-save', '--include=dev', '--no-audit', '--no-fund'], {
    cwd: root,
    env,
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  process.exit(status ?? 1);
}
