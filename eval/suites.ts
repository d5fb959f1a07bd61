import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../src/base/errors.js';
import { PACKAGE_ROOT } from '../src/base/package.js';

export type Suites = Readonly<Record<string, () => Promise<{ run(): Promise<void> }>>>;

const USUAL_TEST_DATA = join(PACKAGE_ROOT, '../shared');

/** Runs the suites named on the command line, or all of them. One that fails does not stop the others. */
export async function runSuites(suites: Suites): Promise<void> {
  if (existsSync(join(USUAL_TEST_DATA, 'data'))) process.env.SALLYPORT_TEST_DATA ??= USUAL_TEST_DATA;
  const named = process.argv.slice(2).filter((argument) => !argument.startsWith('-'));
  for (const name of named.length > 0 ? named : Object.keys(suites)) {
    console.log(`\n== ${name} ==\n`);
    try {
      const load = suites[name];
      if (!load) throw new Error(`There is no such suite. The suites are ${Object.keys(suites).join(', ')}.`);
      await (await load()).run();
    } catch (error) {
      console.error(`${name}: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
}
