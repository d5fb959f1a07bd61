// Tells text from binary data.
import { isUtf8 } from 'node:buffer';
import { instantiate, type WasmMemory } from '../binary/wasm.js';

export const HEAD_BYTES = 4096;
/** Text may hold a stray control character; beyond this share it is binary. */
const MAX_CONTROL_SHARE = 0.02;
/** A short text that is otherwise valid UTF-8 may hold this many, as long as they are a small part of it. */
const MAX_STRAY_CONTROLS = 16;
const MAX_STRAY_SHARE = 0.2;
/** Above any payload. */
const MAX_PADDED_PROSE_BYTES = 16 * 1024 * 1024;
/** Three words, or a run in a script that has no spaces. */
const WORDS = /[a-z\x80-\xff]\S{0,8} [^ ]{1,40} \S?[a-z\x80-\xff]|[\x80-\xff]{24}/i;

export const isControl = (unit: number): boolean => unit < 0x20 && !(unit >= 0x08 && unit <= 0x0d) && unit !== 0x1b;

const kernel = instantiate<{ readonly memory: WasmMemory; count(length: number): number }>('controls');
const window = new Uint8Array(kernel.memory.buffer, 0, HEAD_BYTES);

const headOf = (bytes: Buffer): Buffer => (bytes.length > HEAD_BYTES ? bytes.subarray(0, HEAD_BYTES) : bytes);

/** In the first `HEAD_BYTES`. */
export function countControls(bytes: Buffer): number {
  const head = headOf(bytes);
  window.set(head);
  return kernel.count(head.length);
}

/** Control characters are valid UTF-8, and padding a message with them must not keep it from being read. */
export function isPaddedProse(bytes: Buffer): boolean {
  return bytes.length <= MAX_PADDED_PROSE_BYTES && isUtf8(bytes) && WORDS.test(bytes.toString('latin1'));
}

/** Wide text has no three words in single bytes, so these show that part of the bytes is something else. */
export function hasNarrowWords(bytes: Buffer): boolean {
  return /[a-z]{2} [a-z]{2,16} [a-z]{2}/i.test(bytes.toString('latin1', 0, MAX_PADDED_PROSE_BYTES));
}

/** Whether the bytes begin like text in UTF-8 or a legacy code page. */
export function isNarrowText(bytes: Buffer): boolean {
  const sample = headOf(bytes);
  const controls = countControls(sample);
  if (controls <= sample.length * MAX_CONTROL_SHARE) return true;
  return controls <= Math.min(MAX_STRAY_CONTROLS, sample.length * MAX_STRAY_SHARE) && isUtf8(sample);
}
