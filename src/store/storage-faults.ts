// Failures of the disk. They say nothing against the work that met them, and they pass.
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../base/errors.js';
import { SECOND_MS } from '../base/units.js';

export const STORAGE_RETRY_MS = SECOND_MS;
/** The last is SQLite's word for an index of its log that cannot grow. */
const FULL_CODES = ['SQLITE_FULL', 'ENOSPC', 'EDQUOT', 'SQLITE_IOERR_SHMSIZE'];

export type StorageFault = 'full' | 'refusing';

export function storageFaultOf(error: unknown): StorageFault | undefined {
  const code = String(codeOf(error));
  if (FULL_CODES.includes(code)) return 'full';
  return code.startsWith('SQLITE_IOERR') || code === 'EFBIG' ? 'refusing' : undefined;
}

/** Tries `work` again after each storage fault, for as long as `keepsWaiting` says so. */
export async function outlastStorageFaults<Result>(
  work: () => Promise<Result>,
  keepsWaiting: (fault: StorageFault) => boolean = () => true,
): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      const fault = storageFaultOf(error);
      if (!fault || !keepsWaiting(fault)) throw error;
    }
    await sleep(STORAGE_RETRY_MS);
  }
}
