// `sallyport scan` with generated rules beside YARA-X and SHA-256 called directly, and on two threads beside one.
import { join } from 'node:path';
import { BARE_FLAGS, compare, type Pass, timeCommand, writeSamples } from './scan/command.js';
import { timeDirect } from './scan/direct.js';
import { THREADS, withSetting } from './scan/setting.js';

export const run = (): Promise<void> =>
  withSetting(async ({ folder, dataDir, signatures, samples, positive }) => {
    const files = join(folder, 'files');
    const paths = writeSamples(files, [...samples, positive]);
    const command = (threads: number, ...flags: string[]): Promise<Pass> =>
      timeCommand(['--data-dir', dataDir, '--threads', String(threads), ...flags, files]);

    console.log(`${samples.length} files and one that matches`);
    await compare({
      [`YARA-X and SHA-256, ${THREADS} threads`]: () => timeDirect(signatures, paths, THREADS),
      'YARA-X and SHA-256, 1 thread': () => timeDirect(signatures, paths, 1),
      [`signatures and hashes, ${THREADS} threads`]: () => command(THREADS, ...BARE_FLAGS),
    });
    await compare({ 'every engine, 1 thread': () => command(1), 'every engine, 2 threads': () => command(2) });
  });
