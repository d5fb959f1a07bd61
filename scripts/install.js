// Installs dependencies when they are missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { npm } from './npm.js';
import { ROOT, readJson } from './project.js';
import { ensureSqlite } from './sqlite.js';

function isInstalled() {
  const locked = readJson(ROOT, 'package-lock.json').packages;
  const names = Object.keys({ ...locked[''].dependencies, ...locked[''].devDependencies });
  return names.every((name) => {
    const folder = `node_modules/${name}`;
    const manifest = join(ROOT, folder, 'package.json');
    return existsSync(manifest) && readJson(manifest).version === locked[folder].version;
  });
}

if (!isInstalled()) {
  if (lstatSync(join(ROOT, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    console.error('node_modules is a link to an install that does not match package-lock.json. Update one of the two.');
    process.exit(1);
  }
  console.error('Installing dependencies.');
  // Unlike `npm ci`, this keeps what is installed already, so SQLite is not compiled again for every new package.
  // Without scripts, nothing is downloaded from beyond the registry, and our own `prepare` does not call us again.
  npm(ROOT, [
    'install',
    '--ignore-scripts',
    '--no-save',
    '--package-lock',
    '--include=dev',
    '--include=optional',
    '--no-audit',
    '--no-fund',
  ]);
}
ensureSqlite(join(ROOT, 'node_modules/better-sqlite3'));
