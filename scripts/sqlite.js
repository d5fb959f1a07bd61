// Compiles better-sqlite3. Its own install script would ask GitHub for a binary, and then nodejs.org for headers.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { npm } from './npm.js';

/** In another process: a binary for another Node or C library may crash instead of throwing. */
function loads(folder) {
  const probe = 'new (require(process.argv[1]))(":memory:").close()';
  return spawnSync(process.execPath, ['--eval', probe, folder], { stdio: 'ignore' }).status === 0;
}

/** Makes the copy of better-sqlite3 in this folder work under the running Node. */
export function ensureSqlite(folder) {
  if (loads(folder)) return;
  console.error(`Compiling SQLite for Node ${process.versions.node}, which can take two minutes.`);
  const prefix = dirname(dirname(process.execPath));
  const headers = existsSync(join(prefix, 'include/node/node.h')) ? { npm_config_nodedir: prefix } : {};
  try {
    npm(folder, ['run', '--silent', 'build-release'], { JOBS: 'max', ...headers }, { isQuiet: true });
  } catch (cause) {
    throw new Error("SQLite did not compile. That takes a C++ compiler, make, Python and Node's headers.", { cause });
  }
  if (!loads(folder)) throw new Error(`SQLite compiled, but Node ${process.versions.node} cannot load it.`);
}
