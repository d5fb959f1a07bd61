import type { Content } from '../content.js';
import { instantiate, type WasmMemory } from './wasm.js';

const MIN_STRING_CHARACTERS = 5;
const LINE_FEED = 0x0a;

const isPrintable = (byte: number): boolean => byte >= 0x20 && byte <= 0x7f;

interface Kernel {
  readonly memory: WasmMemory;
  extract(end: number, output: number): number;
}

const WINDOW_BYTES = 32 * 1024;
const OUTPUT = 64 * 1024;
/** A window repeats the end of the last, where a string may have begun. */
const OVERLAP_BYTES = MIN_STRING_CHARACTERS - 1;

let kernel: Kernel | undefined;

/** The runs of five or more bytes from 0x20 to 0x7f, each followed by a line feed. */
export function extractStrings({ bytes }: Content): Buffer {
  kernel ??= instantiate<Kernel>('strings');
  const memory = new Uint8Array(kernel.memory.buffer);
  // A program is mostly not strings, and V8 collects garbage by the size of buffers, used or not.
  let output = Buffer.allocUnsafe(bytes.length >> 2);
  let kept = 0;
  for (let start = 0; start + OVERLAP_BYTES < bytes.length; start += WINDOW_BYTES) {
    const window = bytes.subarray(start, start + WINDOW_BYTES + OVERLAP_BYTES);
    memory.set(window);
    memory[window.length] = 0;
    const goesOn = start > 0 && bytes.subarray(start - 1, start + MIN_STRING_CHARACTERS).every(isPrintable);
    // Takes back the line feed, and what this window repeats.
    if (goesOn) kept -= OVERLAP_BYTES + 1;
    const strings = memory.subarray(OUTPUT, kernel.extract(window.length, OUTPUT));
    if (kept + strings.length > output.length) {
      const full = Buffer.allocUnsafe(bytes.length + 1);
      output.copy(full, 0, 0, kept);
      output = full;
    }
    output.set(strings, kept);
    kept += strings.length;
  }
  return output.subarray(0, kept);
}

/** The same for UTF-16LE at any alignment, narrowed to one byte a character. */
export function extractWideStrings({ bytes }: Content): Buffer {
  const output = Buffer.allocUnsafe(bytes.length);
  const isCharacterAt = (at: number): boolean => bytes[at + 1] === 0 && isPrintable(bytes[at] as number);
  let kept = 0;
  let previousEnd = 0;
  // A string of the least length spans ten bytes, so probes eight bytes apart cannot step over one.
  for (let probe = 0; probe + 2 < bytes.length; probe += 8) {
    let start = bytes[probe + 1] === 0 ? probe : probe + 1;
    if (!isCharacterAt(start)) continue;
    while (start - 2 >= previousEnd && isCharacterAt(start - 2)) start -= 2;
    let length = 0;
    while (start + length * 2 + 1 < bytes.length && isCharacterAt(start + length * 2)) {
      output[kept + length] = bytes[start + length * 2] as number;
      length++;
    }
    previousEnd = start + length * 2;
    probe = Math.max(probe, previousEnd - 8);
    if (length < MIN_STRING_CHARACTERS) continue;
    output[kept + length] = LINE_FEED;
    kept += length + 1;
  }
  return output.subarray(0, kept);
}
