import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** A file of the third-party test data, which is not part of the repository. CONTRIBUTING.md lists what it holds. */
export function testDataPath(name: string): string {
  const folder = process.env.SALLYPORT_TEST_DATA;
  if (!folder || !existsSync(join(folder, name)))
    throw new Error(`Set SALLYPORT_TEST_DATA to the folder that holds ${name}.`);
  return join(folder, name);
}
