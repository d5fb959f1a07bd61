// Splits JavaScript into tokens as ClamAV does. It knows no regular expressions or templates.
import { isDigit, isLetter } from './ascii.js';

export interface TokenReceiver {
  /** Reading stops when this is true. */
  readonly isFull: boolean;
  word(text: string): void;
  number(text: string): void;
  string(text: string): void;
  punctuator(text: string): void;
}

const PUNCTUATORS = new Set('{}()[].;,<>=!+-*/%&|^~?:');
const BACKSLASH = 0x5c;
const MAX_INT64 = 2 ** 63;
const ESCAPES: Readonly<Record<string, string>> = { 0: '\x01', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const NUMBER = /\d+(\.\d*(?:[eE][+-]?\d*)?)?/y;
/** clamscan ends a line comment at the first space. */
const LINE_COMMENT = /[^ \n]*/y;

const isWordByte = (byte: number): boolean => isLetter(byte) || isDigit(byte) || byte === 0x24 || byte === 0x5f;

/** A byte, or a UTF-16 unit in UTF-8. NUL becomes 1, and what is not hex has all its bits set. */
export function fromHex(digits: string): string {
  const code = (/^[\da-f]+$/i.test(digits) ? Number.parseInt(digits, 16) : 16 ** digits.length - 1) || 1;
  if (digits.length === 2 || code < 0x80) return String.fromCharCode(code);
  const last = 0x80 | (code & 0x3f);
  if (code < 0x800) return String.fromCharCode(0xc0 | (code >> 6), last);
  return String.fromCharCode(0xe0 | (code >> 12), 0x80 | ((code >> 6) & 0x3f), last);
}

function decodeEscapes(text: string): string {
  return text.replace(/\\(?:x(..)|u(....)|x.?$|(.))/gs, (_, byte?: string, unit?: string, other?: string) => {
    if (other === undefined) return (byte ?? unit) ? fromHex((byte ?? unit) as string) : '\\';
    return other === 'u' ? '\\' : (ESCAPES[other] ?? other);
  });
}

/** As C's `%g`. */
function formatFloat(value: number): string {
  if (value === Infinity) return 'inf';
  const [digits, exponent] = value.toExponential(5).split('e').map(Number) as [number, number];
  if (exponent >= -4 && exponent < 6) return String(Number(value.toPrecision(6)));
  return `${digits}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

/** As a C `int`. */
function formatInteger(digits: string): string {
  const value = Number(digits);
  if (value >= MAX_INT64) return '-1';
  return String(Number.isSafeInteger(value) ? value | 0 : BigInt.asIntN(32, BigInt(digits.slice(-20))));
}

/** A quote after a backslash never ends a string, even if that backslash is itself escaped. */
function endOfString(source: string, start: number): number {
  let at = start;
  do at = source.indexOf(source[start] as string, at + 1);
  while (source.charCodeAt(at - 1) === BACKSLASH);
  return at < 0 ? source.length : at;
}

/** Each character of `source` is a byte. A word or a number that it ends in is lost. Returns what was not read. */
export function readTokens(source: string, receiver: TokenReceiver): string {
  let at = 0;
  while (at < source.length && !receiver.isFull) {
    const byte = source.charCodeAt(at);
    const character = source[at] as string;
    if (isDigit(byte)) {
      NUMBER.lastIndex = at;
      const [text, fraction] = NUMBER.exec(source) as RegExpExecArray;
      at += text.length;
      if (at < source.length) receiver.number(fraction ? formatFloat(Number.parseFloat(text)) : formatInteger(text));
    } else if (isWordByte(byte) || byte === BACKSLASH) {
      const start = at;
      while (isWordByte(source.charCodeAt(at)) || source.startsWith('\\u', at)) at++;
      const text = source.slice(start, at);
      if (at < source.length) receiver.word(text.includes('\\') ? text.replaceAll('\\u', '\\') : text);
      if (source.charCodeAt(at) === BACKSLASH) at++;
    } else if (character === '"' || character === "'") {
      const end = endOfString(source, at);
      const text = source.slice(at + 1, end);
      receiver.string(text.includes('\\') ? decodeEscapes(text) : text);
      at = end + 1;
    } else if (character === '/' && source[at + 1] === '/') {
      LINE_COMMENT.lastIndex = at;
      LINE_COMMENT.test(source);
      at = LINE_COMMENT.lastIndex;
    } else if (character === '/' && source[at + 1] === '*') {
      const end = source.indexOf('*/', at + 2);
      at = end < 0 ? source.length : end + 2;
    } else {
      if (PUNCTUATORS.has(character)) receiver.punctuator(character);
      at++;
    }
  }
  return source.slice(at);
}
