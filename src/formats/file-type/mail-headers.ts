// Knows a mail by its headers. A gateway sends it with no name, so nothing else tells.
import type { TypeId } from './types.js';

const MAIL_HEADER =
  /^(from|to|cc|subject|date|received|return-path|delivered-to|message-id|mime-version|reply-to|content-(type|transfer-encoding|disposition)):/i;
const MIME_HEADER = /^(mime-version: ?1|content-type:\s*[a-z]{4,11}\/|content-transfer-encoding:)/im;
const ANY_HEADER = /^([!-9;-~]+:|[ \t])/;
const MBOX_SEPARATOR = /^From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d/;
const KEPT_LINE_BYTES = 100;
const LINE_FEED = 0x0a;
const COLON = 0x3a;

function isMailHeader(head: string): boolean {
  if (!ANY_HEADER.test(head)) return false;
  const known = new Set<string>();
  const lines = head.split('\n');
  for (const line of lines) {
    if (!ANY_HEADER.test(line)) break;
    const name = MAIL_HEADER.exec(line)?.[1];
    if (name) known.add(name.toLowerCase());
    if (known.size === 2 || /^content-type:\s*multipart\//i.test(line)) return true;
  }
  return false;
}

export function byMailHeaders(head: string): TypeId | undefined {
  if (!head.startsWith('From ')) return isMailHeader(head) ? 'eml' : undefined;
  const rest = head.slice(head.indexOf('\n') + 1);
  const isSeparated = MBOX_SEPARATOR.test(head) && ANY_HEADER.test(rest);
  return isSeparated || isMailHeader(rest) || MAIL_HEADER.test(rest) ? 'mbox' : undefined;
}

/** Whether the first paragraph says how a body is to be decoded. Mail programs pass over a stray line before that. */
export function isMimePart(head: string): boolean {
  const header = MIME_HEADER.exec(head);
  return header !== null && !/\n\r?\n/.test(head.slice(0, header.index));
}

const isNameByte = (byte = 0): boolean => byte > 0x20 && byte < 0x7f && byte !== COLON;

/** For a mail whose telling headers lie behind any amount of others: signatures, spam reports, padding. */
export function byLateMailHeaders(bytes: Buffer, start: number): TypeId | undefined {
  const after = (at: number): number => bytes.indexOf(LINE_FEED, at) + 1 || bytes.length;
  const isMailbox = bytes.toString('latin1', start, start + 5) === 'From ';
  const lines = new Map<string, string>();
  for (let at = isMailbox ? after(start) : start; at < bytes.length; at = after(at)) {
    if (bytes[at] === 0x20 || bytes[at] === 0x09) continue;
    let end = at;
    while (isNameByte(bytes[end])) end++;
    if (end === at || bytes[end] !== COLON) return undefined;
    // Every line of a log or of JSON Lines may pass for a header, so only those that start with a letter are decoded.
    if ((bytes[at] as number) < 0x41 || (bytes[at] as number) > 0x7a) continue;
    const line = bytes.toString('latin1', at, Math.min(after(at), at + KEPT_LINE_BYTES));
    const name = MAIL_HEADER.exec(line)?.[1];
    if (!name) continue;
    const telling = [...lines.set(name.toLowerCase(), line.trimEnd()).values()].join('\n');
    if (isMailHeader(telling)) return isMailbox ? 'mbox' : 'eml';
  }
  return undefined;
}
