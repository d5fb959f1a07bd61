import { isUtf8 } from 'node:buffer';

export type TextEncoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'latin1';

const SAMPLE_BYTES = 4096;
/** Text may hold a stray control character; beyond this share it is binary. */
const MAX_CONTROL_SHARE = 0.02;

const isControl = (unit: number): boolean => unit < 0x20 && !(unit >= 0x08 && unit <= 0x0d) && unit !== 0x1b;

function guessUtf16(sample: Buffer): TextEncoding | undefined {
  if (sample[0] === 0xff && sample[1] === 0xfe) return 'utf-16le';
  if (sample[0] === 0xfe && sample[1] === 0xff) return 'utf-16be';
  const pairs = sample.length >> 1;
  let little = 0;
  let big = 0;
  for (let at = 0; at < pairs * 2; at += 2) {
    const first = sample[at] as number;
    const second = sample[at + 1] as number;
    if (second === 0 && !isControl(first)) little++;
    if (first === 0 && !isControl(second)) big++;
  }
  if (pairs < 4 || Math.max(little, big) < pairs * 0.7) return undefined;
  return little > big ? 'utf-16le' : 'utf-16be';
}

/** The encoding of `bytes`, or undefined when they are not text. */
export function detectEncoding(bytes: Buffer): TextEncoding | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const wide = guessUtf16(sample);
  if (wide) return wide;
  let controls = 0;
  for (const byte of sample) if (isControl(byte)) controls++;
  if (controls > Math.max(1, sample.length * MAX_CONTROL_SHARE)) return undefined;
  return isUtf8(bytes) ? 'utf-8' : 'latin1';
}

/** Decodes text and drops its byte order mark. */
export function decodeText(bytes: Buffer, encoding: TextEncoding = detectEncoding(bytes) ?? 'utf-8'): string {
  const text = encoding === 'utf-16be' ? new TextDecoder(encoding).decode(bytes) : bytes.toString(encoding);
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
}
