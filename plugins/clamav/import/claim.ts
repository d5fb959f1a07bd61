import { posix } from 'node:path';
import type { SourceFile } from 'sallyport/plugin';
import { clamavKindOf, isClamavDatabase, isClamavFile } from '#detection';

/** What freshclam, cvdupdate and sigtool keep beside a database, and the folder of a download in progress. */
const BOOKKEEPING =
  /^(?:(?:freshclam|mirrors)\.dat|dns\.txt|(?:state|config)\.json|copying)$|\.(?:cdiff|sign|sig|info|cfg)$/i;
const UNFINISHED = /(?:^|\/)(?:tmp\.[\da-f]+|clamav-[\da-f]+\.tmp)\/[^/]+$/;

/** A file that was claimed only so that the report does not call it unknown. */
export const isBookkeeping = ({ name }: SourceFile): boolean =>
  BOOKKEEPING.test(posix.basename(name)) || UNFINISHED.test(name);

export function claimClamavFiles(files: readonly SourceFile[], forced: boolean): SourceFile[] {
  const isWanted = (file: SourceFile): boolean =>
    forced ? isClamavDatabase(file) || clamavKindOf(file.name) !== undefined : isClamavFile(file);
  const wanted = new Set(files.filter(isWanted));
  const folders = new Set([...wanted].map(({ name }) => posix.dirname(name)));
  return files.filter((file) => wanted.has(file) || (folders.has(posix.dirname(file.name)) && isBookkeeping(file)));
}
