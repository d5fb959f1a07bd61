// A real rule set and a hash feed: `sallyport scan` and the server, beside YARA-X and SHA-256 called directly.
import { join } from 'node:path';
import { BARE_FLAGS, compare, type Pass, timeCommand, writeSamples } from './scan/command.js';
import { type Outcome, timePass, uploader } from './scan/contenders.js';
import { timeDirect } from './scan/direct.js';
import { THREADS, withSetting } from './scan/setting.js';

export const run = (): Promise<void> =>
  withSetting(async ({ folder, dataDir, signatures, samples, positive, serve, atEnd }) => {
    const files = join(folder, 'files');
    const all = [...samples, positive];
    const paths = writeSamples(files, all);
    const command = (...flags: string[]): Promise<Pass> =>
      timeCommand(['--data-dir', dataDir, '--threads', String(THREADS), ...flags, files]);
    const overHttp = async (...flags: string[]): Promise<Pass> => {
      const server = await serve(...flags);
      const contender = { name: 'Sallyport', pid: server.pid, readySeconds: 0, prepare: uploader(server, atEnd) };
      const { seconds, answers } = await timePass(contender, all);
      await server.stop();
      const count = (outcome: Outcome): number => answers.filter((it) => it.outcome === outcome).length;
      return { rate: all.length / seconds, flagged: count('flagged'), incomplete: count('incomplete') };
    };

    console.log(
      `ReversingLabs' rules and the hash feed; ${samples.length} files and one that matches; ${THREADS} threads`,
    );
    await compare({
      'YARA-X and SHA-256': () => timeDirect(signatures, paths, THREADS),
      'command, signatures and feeds': () => command(...BARE_FLAGS),
      'command, every engine': () => command(),
      'HTTP, signatures and feeds': () => overHttp(...BARE_FLAGS),
      'HTTP, every engine': () => overHttp(),
    });
  }, 'real');
