// Runs where the package is installed. The SQLite that it carries fits the Node that packed it, which may not be this one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './project.js';
import { ensureSqlite } from './sqlite.js';

// In a checkout, the build does this.
if (!existsSync(join(ROOT, 'tsconfig.json'))) ensureSqlite(join(ROOT, 'dist/node_modules/better-sqlite3'));
