// What the server shares with local clients. It lies beside the data directory, on a disk that is never filled.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DROP_SETTLE_MS = 200;

export interface Folders {
  readonly drop: string;
  readonly clamdFiles: string;
  readonly clamdConfig: string;
  /** They tell the server of the above. */
  readonly flags: readonly string[];
}

export function makeFolders(root: string): Folders {
  const drop = join(root, 'drop');
  const clamdFiles = join(root, 'clamd');
  const clamdConfig = join(root, 'clamd.conf');
  const socket = join(root, 'clamd.sock');
  for (const folder of [join(drop, 'in'), clamdFiles]) mkdirSync(folder, { recursive: true });
  writeFileSync(clamdConfig, `LocalSocket ${socket}\n`);
  const flags = [
    ...['--drop-folder', drop, '--drop-settle-ms', String(DROP_SETTLE_MS)],
    ...['--clamd-socket', socket, '--clamd-folders', clamdFiles],
  ];
  return { drop, clamdFiles, clamdConfig, flags };
}
