// Runs where the package is installed. Its binaries fit the Node and the C library that packed it, which may not be these.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureNative } from './native.js';
import { ROOT } from './project.js';
import { ensureSqlite } from './sqlite.js';

// In a checkout, the build does this.
if (!existsSync(join(ROOT, 'tsconfig.json'))) {
  ensureSqlite(join(ROOT, 'dist/node_modules/better-sqlite3'));
  ensureNative();
}
