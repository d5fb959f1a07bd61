// Types a file as clamscan does: by a magic number, else by what its first kilobyte looks like.

/** A CL_TYPE name without its prefix. */
export type ClamType = string;

const HEAD_BYTES = 1024;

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
  ['RAR', 'Rar!\x1a\x07'],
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
  ...each('OTHER', ['\0\0\x01\xb3', '\0\0\x01\xba']),
  ['SIS', '\x7a\x1a\x20\x10'],
];

const LATER_MAGICS: readonly Magic[] = [
  ...each('OTHER', ['ftyp', 'moov', 'mdat', 'free', 'wide', 'skip', 'pnot'], 4),
  ['SIS', '\x19\x04\0\x10', 8],
  ['POSIX_TAR', 'ustar', 257],
];

const BY_FIRST_BYTE = Array.from({ length: 256 }, (_, byte) => [
  ...MAGICS.filter(([, bytes]) => bytes.charCodeAt(0) === byte),
  ...LATER_MAGICS,
]);

/** Looked for anywhere in the first kilobyte, in this order. */
const MARKS: readonly (readonly [ClamType, RegExp])[] = [
  ['MAIL', /\nFrom: .{0,1024}\n(?:M(?:IME|ime)-Version|Content-[Tt]ype): |\nReceived: .{0,1024}\nContent-[Tt]ype: /s],
  [
    'HTML',
    /<(?:html>|Html>|HTML>|head>|Head>|HEAD>|img|Img|IMG|script|Script|SCRIPT|object|Object|OBJECT|iframe|IFRAME|table|TABLE)/,
  ],
  ['PDF', /%PDF-.\./s],
];

const isTextByte = (byte: number): boolean =>
  byte >= 0x20 ? byte !== 0x7f : (byte >= 0x07 && byte <= 0x0d && byte !== 0x0b) || byte === 0x1b;

export function clamTypeOf(bytes: Buffer): ClamType {
  const head = bytes.toString('latin1', 0, HEAD_BYTES);
  const magic = BY_FIRST_BYTE[bytes[0] ?? 0]?.find(([, start, offset]) => head.startsWith(start, offset));
  if (magic) return magic[0];
  if (head.startsWith('\xca\xfe\xba\xbe') && bytes.length >= 8)
    return bytes.readUInt32BE(4) < 32 ? 'MACHO_UNIBIN' : 'JAVA';
  return (
    MARKS.find(([, mark]) => mark.test(head))?.[0] ??
    (bytes.subarray(0, HEAD_BYTES).every(isTextByte) ? 'TEXT_ASCII' : 'BINARY_DATA')
  );
}
