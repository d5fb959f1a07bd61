// Compiles to dist/, mirrors each plugin's data files beside its code, adds native code and bundles the dashboard.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { buildCommand } from './build-command.js';
import { buildWeb } from './build-web.js';
import { buildNative } from './native.js';
import { filesUnder, ROOT } from './project.js';
import { vendorNativePackages } from './vendor.js';
import { buildWasm } from './wasm.js';

process.chdir(ROOT);

// The loader takes every folder of dist/plugins for an engine, so output must not outlive its source.
for (const output of [...filesUnder('dist/src'), ...filesUnder('dist/plugins')]) {
  const source = output.slice(`dist${sep}`.length);
  const hasSource = existsSync(source) || existsSync(source.replace(/\.(d\.ts|js)$/, '.ts'));
  if (!hasSource || /^plugins.*README\.md$/.test(source)) rmSync(output);
}

const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
if (status !== 0) process.exit(status ?? 1);

for (const file of filesUnder('plugins')) {
  // The package has each engine's page where the manual links to it.
  if (file.endsWith('.ts') || file.endsWith('README.md') || file.split(sep)[2] === 'cases') continue;
  mkdirSync(dirname(join('dist', file)), { recursive: true });
  copyFileSync(file, join('dist', file));
}
if (existsSync('dist/src/cli/main.js')) chmodSync('dist/src/cli/main.js', 0o755);

buildNative();
await buildWasm();
vendorNativePackages();
await buildWeb([...filesUnder('web'), 'src/base/text-order.ts']);
await buildCommand();
