// Which files of an import are lists. A wrong guess would block good files, so doubt means no.
import { posix } from 'node:path';
import { decodeText, detectEncoding } from 'sallyport/formats';
import type { SourceFile } from 'sallyport/plugin';
import { clamavUse, isDatabase } from './clamav.js';
import { MAX_LINE_LENGTH, splitLines } from './lines.js';
import { ListReader } from './list-reader.js';

export const MAX_TITLE_LINES = 5;
const SAMPLE_ENTRIES = 200;
const OTHER_CONTENT =
  /^(readme|licen[cs]e|copying|notice|changelog)|^\.|\.(md|rst|html?|jsonl?|ya?ml|yara?|py|js|sh)$/i;
const CHECKSUM_FILE = /^(md5|sha\d*|check)sums?(\.txt)?$/i;
const ALLOW_LIST_NAME = /(allow|white|safe)[-_ ]?list|known[-_ ]?good/i;

export function isText(file: SourceFile): boolean {
  return detectEncoding(file.head()) !== undefined;
}

function readsAsList(file: SourceFile): boolean {
  const text = decodeText(file.head());
  if (/^\s*(\{|<|\[\s*[{"])/.test(text)) return false;
  const reader = new ListReader();
  let entries = 0;
  let hashes = 0;
  let unreadable = 0;
  let titles = 0;
  for (const line of splitLines(text)) {
    const found = reader.read(line.slice(0, MAX_LINE_LENGTH));
    if (!found && entries === 0 && titles < MAX_TITLE_LINES) titles++;
    else if (!found) unreadable++;
    entries += found?.length ?? 0;
    hashes += found?.filter(({ indicator }) => indicator.kind === 'hash').length ?? 0;
    if (entries + unreadable >= SAMPLE_ENTRIES) break;
  }
  // Prose often ends in a link, but seldom in a bare hash.
  if (hashes > 0 || reader.hasColumns) return entries > 0 && entries * 2 >= unreadable;
  return entries > 0 && entries >= titles + unreadable;
}

/** Checksums that come with a download describe good files. */
function isChecksumFile(file: SourceFile, names: ReadonlySet<string>): boolean {
  const subject = file.name.replace(/\.(md5|sha\d+)(sum)?$/i, '');
  return CHECKSUM_FILE.test(posix.basename(file.name)) || (subject !== file.name && names.has(subject));
}

export function claimThreatFeeds(files: readonly SourceFile[], forced: boolean): SourceFile[] {
  const names = new Set(files.map((file) => file.name));
  return files.filter((file) => {
    const use = clamavUse(file.name);
    if (isDatabase(file)) return true;
    if (!forced && (use === 'allow' || OTHER_CONTENT.test(posix.basename(file.name)))) return false;
    if (!isText(file)) return false;
    if (forced || use) return true;
    if (isChecksumFile(file, names) || !readsAsList(file)) return false;
    if (!ALLOW_LIST_NAME.test(posix.basename(file.name))) return true;
    throw new Error(`${file.name} is named like an allow-list: import it with --as allow-list or --as threat-feed`);
  });
}

export function claimAllowLists(files: readonly SourceFile[], forced: boolean): SourceFile[] {
  return files.filter((file) => (forced || clamavUse(file.name) === 'allow') && isText(file) && !isDatabase(file));
}
