// Which files a program on this machine still has open for writing. Linux shows only the programs of our own user,
// unless we are root.
import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';

const OWNER_WRITES = 0o200;

/** A process may end at any moment, or be another user's. */
function orNothing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Their paths below `folder`, which is a real path. All are in Latin-1. */
export async function openForWriting(folder: string): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const pid of readdirSync('/proc')) {
    if (!/^\d+$/.test(pid) || Number(pid) === process.pid) continue;
    for (const fd of orNothing(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${fd}`;
      const target = orNothing(() => readlinkSync(link, 'latin1'));
      if (!target?.startsWith(`${folder}/`)) continue;
      if (orNothing(() => lstatSync(link).mode & OWNER_WRITES)) paths.add(target.slice(folder.length + 1));
    }
    await nextTurn();
  }
  return paths;
}
