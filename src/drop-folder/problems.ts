import { codeOf, messageOf } from '../base/errors.js';

/** The system's own messages would name paths under /proc. */
const BY_CODE: Readonly<Record<string, string>> = {
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  SQLITE_FULL: 'the disk is full',
  EDQUOT: 'the disk quota is spent',
  EFBIG: 'the file is too large for the file system',
  EBUSY: 'another program is using it',
  ENOENT: 'a folder is missing',
  ENOTDIR: 'a folder has been replaced',
  ENAMETOOLONG: 'the name is too long for the file system',
};

export function describeProblem(error: unknown): string {
  return BY_CODE[String(codeOf(error))] ?? messageOf(error).replace(/, \w+ '\/proc\/self\/.*|\.$/s, '');
}
