// "begin MODE NAME", lines that each start with their length, "end". Or "begin-base64", up to "====".
import { decodeName } from '../archive/member-name.js';
import { member, type Part } from '../archive/part.js';
import { decodeBase64 } from './transfer-encodings.js';

export const BEGIN = Buffer.from('begin');
const BEGIN_LINE = /^begin(-base64)? +[0-7]{3,4} +(\S[^\r\n]*)\r?\n/;
const MAX_BEGIN_LINE_BYTES = 512;
const LINE_FEED = 0x0a;

const isDigit = (byte: number): boolean => byte >= 0x20 && byte <= 0x60;

function decodeLines(bytes: Buffer, start: number): { data: Buffer; end: number } {
  const lines: number[] = [];
  let size = 0;
  let end = start;
  while (end < bytes.length) {
    const next = bytes.indexOf(LINE_FEED, end) + 1 || bytes.length;
    const first = bytes[end] as number;
    const length = (first - 0x20) & 0x3f;
    // Mail may strip a line's trailing spaces, but a line far shorter than it claims is not data.
    const isData = isDigit(first) && length > 0 && next - end > length / 2 && isDigit(bytes[end + 1] ?? 0);
    const isBlank = first === LINE_FEED || first === 0x0d;
    if (!isData && !isBlank) break;
    if (isData) {
      lines.push(end);
      size += length;
    }
    end = next;
  }

  const data = Buffer.alloc(size);
  let written = 0;
  for (const line of lines) {
    const lineEnd = written + (((bytes[line] as number) - 0x20) & 0x3f);
    for (let at = line + 1, bits = 0, held = 0; written < lineEnd; ) {
      const byte = bytes[at] ?? 0;
      if (byte >= 0x20) at++;
      bits = (bits << 6) | (byte >= 0x20 ? (byte - 0x20) & 0x3f : 0);
      held += 6;
      if (held < 8) continue;
      held -= 8;
      data[written++] = bits >> held;
    }
  }
  return { data, end };
}

function decodeBase64Lines(bytes: Buffer, start: number): { data: Buffer; end: number } {
  const end = bytes.indexOf('\n====', start - 1) + 1 || bytes.length;
  return { data: decodeBase64(bytes.subarray(start, end)), end };
}

export function* uuencodedParts(bytes: Buffer): Generator<Part> {
  for (let at = bytes.indexOf(BEGIN); at >= 0; at = bytes.indexOf(BEGIN, at + 1)) {
    const startsLine = at === 0 || bytes[at - 1] === LINE_FEED;
    if (!startsLine || (bytes[at + 5] !== 0x20 && bytes[at + 5] !== 0x2d)) continue;
    const [line, isBase64, name] = BEGIN_LINE.exec(bytes.toString('latin1', at, at + MAX_BEGIN_LINE_BYTES)) ?? [];
    if (!line || !name) continue;
    const { data, end } = (isBase64 ? decodeBase64Lines : decodeLines)(bytes, at + line.length);
    if (data.length > 0)
      yield member(decodeName(Buffer.from(name, 'latin1')).trimEnd(), data, { origin: 'attachment' });
    at = end - 1;
  }
}
