// Names and paths on the share. They need not be UTF-8, so they are held as Latin-1, which keeps every byte.
import { isUtf8 } from 'node:buffer';

const MAX_NAME_BYTES = 255;
const MAX_EXTENSION_BYTES = 20;

/** rsync, browsers, WinSCP, Office, NFS, Samba and others write under these, and rename or delete the file later. */
const TEMPORARY =
  /^\..+\.[a-z\d]{6}$|^(?:~\$|\.~|\.nfs|\.smbdelete|\.goutputstream-|\.fuse_hidden|\.sallyport-)|\.(?:part|partial|filepart|crdownload|download|opdownload|aria2|tmp|!ut|_copying_)$/is;

export const bytesOf = (name: string): Buffer => Buffer.from(name, 'latin1');
export const isTemporary = (name: string): boolean => TEMPORARY.test(name);

/** What a file is called while we write or remove it. */
export const workingName = (id: string): string => `.sallyport-${id}`;

/** For people. In a name that is not UTF-8, bytes past ASCII are written as `%E9`. */
export function displayed(path: string): string {
  const escaped = (name: string): string =>
    name.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  return path
    .split('/')
    .map((name) => (isUtf8(bytesOf(name)) ? bytesOf(name).toString() : escaped(name)))
    .join('/');
}

export function splitPath(path: string): { folders: string[]; name: string } {
  const folders = path.split('/');
  return { name: folders.pop() as string, folders };
}

/** `report.pdf`, then `report (2).pdf` and so on. A long name is cut to make room, but not within a character. */
export function numbered(name: string, number: number): string {
  if (number === 1) return name;
  const extension = /(?<=.)(?:\.tar)?\.[^.]*$/s.exec(name.slice(-MAX_EXTENSION_BYTES))?.[0] ?? '';
  const suffix = ` (${number})${extension}`;
  let end = Math.min(name.length - extension.length, MAX_NAME_BYTES - suffix.length);
  while (end > 1 && (name.charCodeAt(end) & 0xc0) === 0x80) end--;
  return name.slice(0, end) + suffix;
}
