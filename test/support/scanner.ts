import { afterAll } from 'vitest';
import {
  type InProcessOptions,
  type InProcessScanner,
  openInProcessScanner,
} from '../../src/scans/in-process-scanner.js';
import { expectStoppedInDisguise, isStopped } from './disguises.js';

const UNWRAPPERS = ['archives', 'mail'];
const DISGUISES_A_FIXTURE = Number(process.env.SALLYPORT_FUZZ_RUNS ?? 8);
/** Above this a fixture tests a limit, and is too slow to scan again and again. */
const MAX_DISGUISED_BYTES = 1024 * 1024;

const opened: InProcessScanner[] = [];
afterAll(() => Promise.all(opened.map((scanner) => scanner.close())));

/** The real engines, walk and scoring in this process. It is cleaned up when the test file ends. */
export async function plainScanner(options?: InProcessOptions) {
  const scanner = await openInProcessScanner(options);
  opened.push(scanner);
  return scanner;
}

/** The same, but every file that it stops must also be stopped under other names and inside mails and archives. */
export async function testScanner(options: InProcessOptions = {}): Promise<InProcessScanner> {
  const scanner = await plainScanner(options);
  const missing = UNWRAPPERS.filter((name) => options.engines?.includes(name) === false);
  const unwrapping =
    missing.length > 0
      ? await plainScanner({ ...options, engines: [...(options.engines ?? []), ...missing] })
      : scanner;
  return {
    ...scanner,
    async file(content, name, profile) {
      const result = await scanner.file(content, name, profile);
      if (isStopped(result) && content.length + result.work.unpackedBytes <= MAX_DISGUISED_BYTES) {
        await expectStoppedInDisguise(unwrapping, Buffer.from(content), profile, DISGUISES_A_FIXTURE);
      }
      return result;
    },
  };
}
