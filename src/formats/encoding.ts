import iconv from 'iconv-lite';

const BYTE_ORDER_MARKS: readonly (readonly [charset: string, mark: readonly number[]])[] = [
  ['utf-8', [0xef, 0xbb, 0xbf]],
  ['utf-32le', [0xff, 0xfe, 0, 0]],
  ['utf-32be', [0, 0, 0xfe, 0xff]],
  ['utf-16le', [0xff, 0xfe]],
  ['utf-16be', [0xfe, 0xff]],
];

const FIRST_BYTES = new Set(BYTE_ORDER_MARKS.map(([, [first]]) => first));

const markOf = (bytes: Buffer): (typeof BYTE_ORDER_MARKS)[number] | undefined =>
  FIRST_BYTES.has(bytes[0])
    ? BYTE_ORDER_MARKS.find(([, mark]) => mark.every((byte, at) => bytes[at] === byte))
    : undefined;

/** The charset that a byte order mark declares. */
export const markedCharset = (bytes: Buffer): string | undefined => markOf(bytes)?.[0];

export function withoutMark(bytes: Buffer): Buffer {
  const mark = markOf(bytes)?.[1];
  return mark ? bytes.subarray(mark.length) : bytes;
}

/** `label` in lower case, if it names a charset. The library also knows two encodings of bytes, which are none. */
export function knownCharset(label: string | undefined): string | undefined {
  const charset = label
    ?.trim()
    .toLowerCase()
    .replace(/^.{1,24}utf-?7$/, 'utf-7');
  return charset && iconv.encodingExists(charset) && !/hex|base.?64/.test(charset) ? charset : undefined;
}

/** Decodes text and drops its byte order mark. Without a charset, the mark decides, and else it is UTF-8. */
export function decodeText(bytes: Buffer, charset = markedCharset(bytes) ?? 'utf-8'): string {
  // The library builds a new decoder for every call, which costs more than decoding a small file.
  return charset === 'utf-8' ? withoutMark(bytes).toString() : iconv.decode(bytes, charset);
}
