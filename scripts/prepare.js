// Builds for `npm pack`, for an install from a git URL, and after `npm install` in a checkout.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, readJson } from './project.js';

const { env } = process;
const isLink = (path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();

/**
 * For `npm install -g git+...`, npm runs a second npm in a temporary clone. That one inherits -g, so it replaces the
 * install's folder with a link to the clone, and the first npm would then unpack the clone onto itself.
 */
function undoLinkToTemporaryClone() {
  const isInnerNpm = env._PACOTE_NO_PREPARE_ !== undefined;
  if (isInnerNpm || !/[\\/]_cacache[\\/]tmp[\\/]git-clone/.test(ROOT) || !env.npm_config_global_prefix) return;
  const folder = join(env.npm_config_global_prefix, 'lib/node_modules', readJson(ROOT, 'package.json').name);
  if (!isLink(folder) || !existsSync(folder) || realpathSync(folder) !== ROOT) return;
  unlinkSync(folder);
  mkdirSync(folder);
}

// `npx sallyport` in a checkout prepares it on every call.
if (env.npm_command === 'exec' && existsSync(join(ROOT, 'dist/src/cli/sallyport.cjs'))) process.exit(0);

if (env.npm_command === 'pack' && isLink(join(ROOT, 'node_modules'))) {
  console.error('node_modules is a link, so npm would pack a broken copy of the dependencies. Pack in a fresh clone.');
  process.exit(1);
}

undoLinkToTemporaryClone();
await import('./install.js');
await import('./build.js');
