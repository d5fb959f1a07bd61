import { isUtf8 } from 'node:buffer';

export type TextEncoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'utf-32le' | 'utf-32be' | 'latin1';

const SAMPLE_BYTES = 4096;
/** Text may hold a stray control character; beyond this share it is binary. */
const MAX_CONTROL_SHARE = 0.02;
/** A short text that is otherwise valid UTF-8 may hold this many, as long as they are a small part of it. */
const MAX_STRAY_CONTROLS = 16;
const MAX_STRAY_SHARE = 0.2;
const MIN_ASCII_SHARE_OF_UNMARKED_UTF16 = 0.7;
const LEGACY_SAMPLE_BYTES = 64 * 1024;
/** Above any payload. */
const MAX_PADDED_PROSE_BYTES = 16 * 1024 * 1024;
/** Three words, or a run in a script that has no spaces. */
const WORDS = /[a-z\x80-\xff]\S{0,8} [^ ]{1,40} \S?[a-z\x80-\xff]|[\x80-\xff]{24}/i;

const isControl = (unit: number): boolean => unit < 0x20 && !(unit >= 0x08 && unit <= 0x0d) && unit !== 0x1b;

export function countControls(sample: Uint8Array): number {
  let controls = 0;
  for (let at = 0; at < sample.length; at++) if (isControl(sample[at] as number)) controls++;
  return controls;
}

/** Batch files hide from editors behind a UTF-16 mark; the interpreter skips it and reads ASCII. */
function hasFalseMark(sample: Buffer): boolean {
  const body = sample.subarray(2);
  return body.length >= 16 && countControls(body) === 0 && isUtf8(body) && body.includes(0x20);
}

function markedEncoding(sample: Buffer): TextEncoding | undefined {
  if (sample[0] === 0xff && sample[1] === 0xfe) {
    if (sample[2] === 0 && sample[3] === 0 && sample[7] === 0) return 'utf-32le';
    return hasFalseMark(sample) ? undefined : 'utf-16le';
  }
  if (sample[0] === 0xfe && sample[1] === 0xff) return hasFalseMark(sample) ? undefined : 'utf-16be';
  return sample.length >= 4 && sample.readUInt32BE(0) === 0xfeff ? 'utf-32be' : undefined;
}

function guessUtf16(sample: Buffer): TextEncoding | undefined {
  const pairs = sample.length >> 1;
  if (pairs < 4 || !sample.includes(0)) return undefined;
  let little = 0;
  let big = 0;
  for (let at = 0; at < pairs * 2; at += 2) {
    const first = sample[at] as number;
    const second = sample[at + 1] as number;
    if (second === 0 && first < 0x7f && !isControl(first)) little++;
    if (first === 0 && second < 0x7f && !isControl(second)) big++;
  }
  if (Math.max(little, big) < pairs * MIN_ASCII_SHARE_OF_UNMARKED_UTF16) return undefined;
  return little > big ? 'utf-16le' : 'utf-16be';
}

/** The UTF-16 or UTF-32 form of `bytes`, if they have one. */
export function detectWideEncoding(bytes: Buffer): TextEncoding | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  return markedEncoding(sample) ?? guessUtf16(sample);
}

/** Control characters are valid UTF-8, and padding a message with them must not keep it from being read. */
export function isPaddedProse(bytes: Buffer): boolean {
  return bytes.length <= MAX_PADDED_PROSE_BYTES && isUtf8(bytes) && WORDS.test(bytes.toString('latin1'));
}

/** Whether the bytes begin like text in UTF-8 or a legacy code page. */
export function isNarrowText(bytes: Buffer): boolean {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const controls = countControls(sample);
  if (controls <= sample.length * MAX_CONTROL_SHARE) return true;
  return controls <= Math.min(MAX_STRAY_CONTROLS, sample.length * MAX_STRAY_SHARE) && isUtf8(sample);
}

/** One damaged byte must not turn a whole UTF-8 text into another code page. */
function narrowEncoding(bytes: Buffer): TextEncoding {
  if (isUtf8(bytes)) return 'utf-8';
  const sample = bytes.toString('utf-8', 0, LEGACY_SAMPLE_BYTES);
  let balance = 0;
  for (let at = 0; at < sample.length; at++) {
    const unit = sample.charCodeAt(at);
    if (unit >= 0x80) balance += unit === 0xfffd ? -1 : 1;
  }
  return balance >= 0 ? 'utf-8' : 'latin1';
}

/** The encoding of `bytes`, or undefined when they are not text. */
export function detectEncoding(bytes: Buffer): TextEncoding | undefined {
  return detectWideEncoding(bytes) ?? (isNarrowText(bytes) || isPaddedProse(bytes) ? narrowEncoding(bytes) : undefined);
}

function decodeUtf32(bytes: Buffer, littleEndian: boolean): string {
  const units = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at + 4 <= bytes.length; at += 4) {
    let point = littleEndian ? bytes.readUInt32LE(at) : bytes.readUInt32BE(at);
    if (point > 0x10ffff) point = 0xfffd;
    if (point > 0xffff) {
      length = units.writeUInt16LE(0xd7c0 + (point >> 10), length);
      point = 0xdc00 | (point & 0x3ff);
    }
    length = units.writeUInt16LE(point, length);
  }
  return units.toString('utf-16le', 0, length);
}

function decode(bytes: Buffer, encoding: TextEncoding): string {
  if (encoding === 'utf-32le' || encoding === 'utf-32be') return decodeUtf32(bytes, encoding === 'utf-32le');
  if (encoding !== 'utf-16be') return bytes.toString(encoding);
  const wholeUnits = Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)));
  return wholeUnits.swap16().toString('utf-16le');
}

/** Decodes text and drops its byte order mark. */
export function decodeText(bytes: Buffer, encoding: TextEncoding = detectEncoding(bytes) ?? 'utf-8'): string {
  const text = decode(bytes, encoding);
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
}
