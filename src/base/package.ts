import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = dirname(require.resolve('sallyport/package.json'));
export const VERSION = (require('sallyport/package.json') as { version: string }).version;

/** An addon or a program that the build has compiled from `native/`. */
export const nativePath = (name: string): string => join(PACKAGE_ROOT, 'dist/native', name);

/** The built form of a module of ours. Child processes and threads run that, also when the caller runs from source. */
export const builtPath = (pathInSource: string): string => join(PACKAGE_ROOT, 'dist/src', pathInSource);
