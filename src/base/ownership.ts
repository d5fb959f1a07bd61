import { lchownSync, statSync } from 'node:fs';

/** Gives what root has made to the data directory's owner, or the server could not open it. Others keep their own. */
export function handOver(path: string, dataDir: string): void {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = statSync(dataDir);
  if (uid !== 0) lchownSync(path, uid, gid);
}
