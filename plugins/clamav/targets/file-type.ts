// Types a file as clamscan does: by a magic number, else by what its first kilobyte looks like.
import { LiteralMatcher } from '#formats';

/** A CL_TYPE name without its prefix. */
export type ClamType = string;

const HEAD_BYTES = 1024;
/** clamscan normalises no larger page. */
export const MAX_HTML_BYTES = 40 * 1024 * 1024;

type Magic = readonly [type: ClamType, bytes: string, offset?: number];

const MAIL_STARTS = [
  ...['From ', '>From ', 'From: ', 'To: ', 'For: ', 'Subject: ', 'Date: ', 'Message-Id: ', 'Message-ID: '],
  ...['Received: ', 'Received-SPF: ', 'Return-Path: ', 'Return-path: ', 'Delivered-To: ', 'Delivery-date: '],
  ...['Envelope-to: ', 'X-UIDL: ', 'X-Apparently-To: ', 'X-Envelope-From: ', 'X-Original-To: ', 'X-Real-To: '],
  ...['X-Sieve: ', 'X-Symantec-', 'X-EVS', 'Hi. This is the qmail-send', 'v:\r\nReceived: '],
];

const each = (type: ClamType, starts: readonly string[], offset = 0): Magic[] =>
  starts.map((bytes) => [type, bytes, offset]);

const MAGICS: readonly Magic[] = [
  ['MSEXE', 'MZ'],
  ['ELF', '\x7fELF'],
  ...each('MACHO', ['\xce\xfa\xed\xfe', '\xcf\xfa\xed\xfe', '\xfe\xed\xfa\xce', '\xfe\xed\xfa\xcf']),
  ['MSOLE2', '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'],
  ['PDF', '%PDF-'],
  ['RTF', '{\\rt'],
  ...each('SWF', ['FWS', 'CWS', 'ZWS']),
  ['GIF', 'GIF'],
  ['PNG', '\x89PNG'],
  ['JPEG', '\xff\xd8\xff'],
  ...each('TIFF', ['II*\0', 'MM\0*']),
  ...each('GRAPHICS', ['BM', '\0\0\0\x0cjP  \r\n\x87\n']),
  ...each('MAIL', MAIL_STARTS),
  ...each('ZIP', ['PK\x03\x04', 'PK00PK\x03\x04', 'PK\x07\x08PK\x03\x04']),
  ['RAR', 'Rar!'],
  ['7Z', '7z\xbc\xaf\x27\x1c'],
  ['GZ', '\x1f\x8b'],
  ['BZ', 'BZh'],
  ['XZ', '\xfd7zXZ\0'],
  ['ARJ', '\x60\xea'],
  ['MSCAB', 'MSCF\0\0\0\0'],
  ['MSCHM', 'ITSF'],
  ['MSSZDD', 'SZDD'],
  ['XAR', 'xar!'],
  ['CPIO_NEWC', '070701'],
  ['CPIO_CRC', '070702'],
  ['CPIO_ODC', '070707'],
  ...each('CPIO_OLD', ['\xc7\x71', '\x71\xc7']),
  ['TNEF', '\x78\x9f\x3e\x22'],
  ['BINHEX', '(This file must be converted with BinHex 4.0)'],
  ['UUENCODED', 'begin '],
  ['SCRENC', '#@~^'],
  ['SCRIPT', '[aliases]'],
  ['PS', '%!PS-Adobe-'],
  ...each('RIFF', ['RIFF', 'RIFX']),
  ['LNK', 'L\0\0\0\x01\x14\x02\0\0\0\0\0\xc0\0\0\0\0\0\0F'],
  ['ONENOTE', '\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d\xae\xb1\x53\x78\xd0\x29\x96\xd3'],
  ...each('IGNORED', ['ID3', '\xff\xfb\x90', 'OggS', '.RMF', 'SQLite format 3\0']),
  ...each('BINARY_DATA', ['\0\0\x01\xb3', '\0\0\x01\xba']),
  ['EGG', 'EGGA'],
  ['ALZ', 'ALZ\x01'],
  ['HWP3', 'HWP Document File V3.00 '],
  ['SIS', '\x7a\x1a\x20\x10'],
];

const LATER_MAGICS: readonly Magic[] = [
  ...each('BINARY_DATA', ['ftyp', 'moov', 'mdat', 'free', 'wide', 'skip', 'pnot'], 4),
  ['SIS', '\x19\x04\0\x10', 8],
  ...each(
    'LHA_LZH',
    [...'01234567d'].map((method) => `-lh${method}-`),
    2,
  ),
  ['POSIX_TAR', 'ustar', 257],
];

const BY_FIRST_BYTE = Array.from({ length: 256 }, (_, byte) => [
  ...MAGICS.filter(([, bytes]) => bytes.charCodeAt(0) === byte),
  ...LATER_MAGICS,
]);

const HTML_TAG =
  /<(?:html>|Html>|HTML>|head>|Head>|HEAD>|img|Img|IMG|script|Script|SCRIPT|object|Object|OBJECT|iframe|IFRAME|table|TABLE)/;
/** Whatever looks like HTML holds one of these. */
const TAG_STARTS = new LiteralMatcher(['<html>', '<head>', '<img', '<script', '<object', '<iframe', '<table', '<a ']);
const MAX_HEADER_GAP = 2048;
/** Two headers that make a mail of a file that starts with others. */
const MAIL_HEADERS: readonly (readonly [first: string, second: RegExp, maxGap: number])[] = [
  ['\nFrom: ', /\nContent-[Tt]ype: /, MAX_HEADER_GAP],
  ['\nReceived: ', /\nContent-[Tt]ype: /, MAX_HEADER_GAP],
  ['\nFrom: ', /\nM(?:IME|ime)-Version: /, HEAD_BYTES],
];

/** How far after the first `first` a `second` starts, or -1. */
function gapBetween(text: string, first: RegExp, second: RegExp): number {
  const match = first.exec(text);
  return match ? text.slice(match.index + match[0].length).search(second) : -1;
}

const looksLikeHtml = (text: string): boolean =>
  HTML_TAG.test(text) || gapBetween(text, /<[aA] /, /[hH](?:[rR]ef|REF)/) >= 0;

function looksLikeMail(text: string): boolean {
  if (!/From: |Received: /.test(text)) return false;
  return MAIL_HEADERS.some(([first, second, maxGap]) => {
    const at = text.lastIndexOf(first, HEAD_BYTES);
    for (const start of at < 0 ? [] : new Set([text.indexOf(first), at])) {
      const gap = text.slice(start + first.length).search(second);
      if (gap >= 0 && gap <= maxGap) return true;
    }
    return false;
  });
}

const XML_START = '<?xml version="1.0"?>';
/** Looked for in the first kilobyte, in this order. */
const MARKS: readonly (readonly [ClamType, (head: string) => boolean])[] = [
  ['MHTML', (head) => gapBetween(head, /(?:^|\n)M(?:IME|ime)-Version: /, /\nContent-[Tt]ype: /) >= 0],
  ['MAIL', looksLikeMail],
  ['XML_WORD', (head) => head.startsWith(XML_START) && head.includes('<w:wordDocument')],
  ['XML_XL', (head) => head.startsWith(XML_START) && head.includes('<Workbook')],
  ['XDP', (head) => head.includes('<xdp:xdp')],
  ['HTML', (head) => head.includes('<') && looksLikeHtml(head)],
  ['PDF', (head) => /%PDF-.\./s.test(head)],
];

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const CONTROL = /[\0-\x06\x0b\x0e-\x1a\x1c-\x1f\x7f]/;

/** Most binary data passes for UTF-16, unless it has a pair of zeros. */
function wideTypeOf(head: Buffer): ClamType {
  const mark = head.toString('hex', 0, 2);
  if (mark === 'feff') {
    const text = Buffer.from(head.subarray(0, head.length & ~1)).swap16();
    return looksLikeHtml(text.toString('utf16le')) ? 'HTML' : 'TEXT_UTF16BE';
  }
  for (let at = 2; mark !== 'fffe' && at + 1 < head.length; at += 2)
    if (CONTROL.test(String.fromCharCode(head.readUInt16BE(at)))) return 'BINARY_DATA';
  if (looksLikeHtml(head.toString('utf16le'))) return 'HTML_UTF16';
  return mark === 'fffe' ? 'TEXT_UTF16LE' : 'TEXT_UTF16BE';
}

export function clamTypeOf(bytes: Buffer): ClamType {
  const head = bytes.toString('latin1', 0, HEAD_BYTES);
  const magic = BY_FIRST_BYTE[bytes[0] ?? 0]?.find((known) => head.startsWith(known[1], known[2]));
  if (magic) return magic[0];
  // A count of architectures, or the version of a class.
  const count = head.startsWith('\xca\xfe\xba\xbe') && bytes.length >= 8 ? bytes.readUInt32BE(4) : Infinity;
  if (count < 64) return count < 32 ? 'MACHO_UNIBIN' : 'JAVA';
  const marked = MARKS.find((mark) => mark[1](head));
  return marked?.[0] ?? (CONTROL.test(head) ? wideTypeOf(bytes.subarray(0, HEAD_BYTES)) : 'TEXT_ASCII');
}

/** What a file turns out to be as well, once all of it has been read. */
export function laterTypeOf(bytes: Buffer, type: ClamType): ClamType | undefined {
  if (type === 'TEXT_ASCII' && looksLikeMail(bytes.toString('latin1', 0, HEAD_BYTES + MAX_HEADER_GAP + 64)))
    return 'MAIL';
  const mayBeHtml = (type === 'TEXT_ASCII' || type === 'GIF') && bytes.length <= MAX_HTML_BYTES;
  return mayBeHtml && TAG_STARTS.scan(bytes, () => true) && looksLikeHtml(bytes.toString('latin1'))
    ? 'HTML'
    : undefined;
}
