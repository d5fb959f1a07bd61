// Feeds a picture to native/pixels.wat, a window at a time.
import { kernelsOf, type WasmMemory } from '../binary/wasm.js';

interface Kernel {
  readonly memory: WasmMemory;
  unfilter(from: number, to: number, rows: number, rowBytes: number, pixelBytes: number, fixedMethod: number): void;
  grey(count: number, channels: number, to: number): void;
}

const WINDOW_BYTES = 64 * 1024;
/** The kernel reads and writes whole vectors. */
const SLACK_BYTES = 16;

const kernelWith = kernelsOf<Kernel>('pixels');

/** Undoes the prediction of each row from its neighbours. A row starts with its method, unless one is given for all. */
export function undoPngFilters(
  input: Buffer,
  statedRowBytes: number,
  statedPixelBytes: number,
  fixedMethod = 0,
): Buffer {
  if (input.length === 0) return input;
  const rowBytes = Math.min(statedRowBytes, input.length);
  const pixelBytes = Math.min(statedPixelBytes, rowBytes);
  const stride = fixedMethod ? rowBytes : rowBytes + 1;
  const windowBytes = Math.ceil(WINDOW_BYTES / stride) * stride;
  const above = pixelBytes;
  const to = above + rowBytes;
  const from = to + windowBytes + SLACK_BYTES;
  const kernel = kernelWith(from + windowBytes + SLACK_BYTES);
  const memory = new Uint8Array(kernel.memory.buffer).fill(0, above, to);
  const output = Buffer.allocUnsafe(input.length);
  let length = 0;
  for (let at = 0; at < input.length; at += windowBytes) {
    const window = input.subarray(at, at + windowBytes);
    const rows = Math.ceil(window.length / stride);
    const end = to + window.length - rows * (stride - rowBytes);
    memory.set(window, from);
    kernel.unfilter(from, to, rows, rowBytes, pixelBytes, fixedMethod);
    output.set(memory.subarray(to, end), length);
    memory.copyWithin(above, end - rowBytes, end);
    length += end - to;
  }
  return output.subarray(0, length);
}

/** Fills `greys` from a byte each of red, green, blue and, with four channels, opacity. */
export function greysOfColours(samples: Uint8Array, channels: number, greys: Uint8Array): void {
  const windowPixels = WINDOW_BYTES / 4;
  const kernel = kernelWith(WINDOW_BYTES + windowPixels);
  const memory = new Uint8Array(kernel.memory.buffer);
  for (let at = 0; at < greys.length; at += windowPixels) {
    const count = Math.min(windowPixels, greys.length - at);
    memory.set(samples.subarray(at * channels, (at + count) * channels));
    kernel.grey(count, channels, WINDOW_BYTES);
    greys.set(memory.subarray(WINDOW_BYTES, WINDOW_BYTES + count), at);
  }
}
