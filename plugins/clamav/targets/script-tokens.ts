// Splits JavaScript into tokens as ClamAV does. It knows no regular expressions or templates.
import { byteTable, isDigit, isLetter } from './ascii.js';

export interface TokenReceiver {
  /** Reading stops when this is true. */
  readonly isFull: boolean;
  word(text: string): void;
  number(text: string): void;
  string(text: string): void;
  punctuator(text: string): void;
}

const PUNCTUATORS = Buffer.from('{}()[].;,<>=!+-*/%&|^~?:');
const BACKSLASH = 0x5c;
const MAX_INT64 = 2 ** 63;
const ESCAPES: Readonly<Record<string, string>> = { 0: '\x01', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const NUMBER = /\d+(\.\d*(?:[eE][+-]?\d*)?)?/y;
/** clamscan ends a line comment at the first space. */
const LINE_COMMENT = /[^ \n]*/y;

const [IGNORED, PUNCTUATOR, QUOTE, ESCAPE, DIGIT, LETTER] = [0, 1, 2, 3, 4, 5];
const CLASSES = byteTable((byte) => {
  if (isLetter(byte) || byte === 0x24 || byte === 0x5f) return LETTER;
  if (isDigit(byte)) return DIGIT;
  if (byte === BACKSLASH) return ESCAPE;
  if (byte === 0x22 || byte === 0x27) return QUOTE;
  return PUNCTUATORS.includes(byte) ? PUNCTUATOR : IGNORED;
});

const classAt = (source: string, at: number): number =>
  at < source.length ? (CLASSES[source.charCodeAt(at)] ?? IGNORED) : IGNORED;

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
  while (at > 0 && source.charCodeAt(at - 1) === BACKSLASH);
  return at < 0 ? source.length : at;
}

// Each of these reads what starts at `start`, and returns where it ends.

function readNumber(source: string, start: number, receiver: TokenReceiver): number {
  NUMBER.lastIndex = start;
  const match = NUMBER.exec(source) as RegExpExecArray;
  const end = NUMBER.lastIndex;
  if (end < source.length)
    receiver.number(match[1] ? formatFloat(Number.parseFloat(match[0])) : formatInteger(match[0]));
  return end;
}

function readWord(source: string, start: number, receiver: TokenReceiver): number {
  let end = start;
  while (classAt(source, end) >= DIGIT) end++;
  if (classAt(source, end) === ESCAPE) return readEscapedWord(source, start, receiver);
  if (end < source.length) receiver.word(source.slice(start, end));
  return end;
}

function readEscapedWord(source: string, start: number, receiver: TokenReceiver): number {
  let end = start;
  while (classAt(source, end) >= DIGIT || source.startsWith('\\u', end)) end++;
  if (end < source.length) receiver.word(source.slice(start, end).replaceAll('\\u', '\\'));
  return classAt(source, end) === ESCAPE ? end + 1 : end;
}

function readString(source: string, start: number, receiver: TokenReceiver): number {
  const end = endOfString(source, start);
  const text = source.slice(start + 1, end);
  receiver.string(text.includes('\\') ? decodeEscapes(text) : text);
  return end + 1;
}

function readAfterSlash(source: string, start: number, receiver: TokenReceiver): number {
  if (source.startsWith('//', start)) {
    LINE_COMMENT.lastIndex = start;
    LINE_COMMENT.test(source);
    return LINE_COMMENT.lastIndex;
  }
  if (source.startsWith('/*', start)) {
    const end = source.indexOf('*/', start + 2);
    return end < 0 ? source.length : end + 2;
  }
  receiver.punctuator('/');
  return start + 1;
}

function readPunctuator(source: string, start: number, receiver: TokenReceiver): number {
  const character = source[start] as string;
  if (character === '/') return readAfterSlash(source, start, receiver);
  receiver.punctuator(character);
  return start + 1;
}

function readNothing(source: string, start: number): number {
  let end = start + 1;
  while (end < source.length && classAt(source, end) === IGNORED) end++;
  return end;
}

/** By class. A table keeps each small for the compiler, which would otherwise redo them all for each new case. */
const READERS = [readNothing, readPunctuator, readString, readEscapedWord, readNumber, readWord];

/** Each character of `source` is a byte. A word or a number that it ends in is lost. Returns what was not read. */
export function readTokens(source: string, receiver: TokenReceiver): string {
  let at = 0;
  while (at < source.length && !receiver.isFull)
    at = (READERS[classAt(source, at)] as typeof readWord)(source, at, receiver);
  return source.slice(at);
}
