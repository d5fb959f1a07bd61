// Copies two native packages to dist/node_modules, where our code finds them and npm does not manage them.
// As dependencies, both would run install scripts that download from beyond the registry, and fail where they cannot.
import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, readJson } from './project.js';

const TARGET = join(ROOT, 'dist/node_modules');
const STAMP = join(ROOT, 'dist/.vendored');

/** What is kept of each package, beside its manifest. */
const VENDORED = {
  'onnxruntime-node': [`bin/napi-v6/${process.platform}/${process.arch}`],
  // With its sources, for an install under another major version of Node.
  'better-sqlite3': ['LICENSE', 'lib', 'build/Release/better_sqlite3.node', 'binding.gyp', 'src', 'deps'],
  bindings: ['LICENSE.md', 'bindings.js'],
  'file-uri-to-path': ['LICENSE', 'index.js'],
};

export function vendorNativePackages() {
  const packages = Object.entries(VENDORED).map(([name, parts]) => {
    const source = join(ROOT, 'node_modules', name);
    const { version } = readJson(source, 'package.json');
    return { name, parts, source, version, changedAt: parts.map((part) => statSync(join(source, part)).mtimeMs) };
  });
  const inputs = JSON.stringify(packages);
  if (existsSync(TARGET) && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === inputs) return;

  rmSync(STAMP, { force: true });
  // Not overwritten in place: a running server has these libraries mapped.
  rmSync(TARGET, { recursive: true, force: true });
  for (const { name, parts, source } of packages) {
    for (const part of ['package.json', ...parts])
      cpSync(join(source, part), join(TARGET, name, part), { recursive: true });
  }
  writeFileSync(STAMP, inputs);
}
