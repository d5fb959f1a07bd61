// Rules out most icons, which are many, at a fraction of the reader's cost. A code has a finder pattern in three
// corners, and native/finder-patterns.wat looks for their middles. Any difference of shade counts there, so the test
// holds whatever threshold the reader draws.
import { type GreyImage, instantiate, type WasmMemory } from '#formats';

interface Kernel {
  readonly memory: WasmMemory;
  findMiddles(width: number, height: number, margin: number, radius: number): void;
  spanOf(width: number, height: number, kind: number): number;
}

const PICTURE = 0x2c000;
const MAX_SIDE = 208;
const DARK_MIDDLE = 1;
const LIGHT_MIDDLE = 2;
/** A pattern's edge is 3.5 cells from its middle, and a code has 21 or more. This leaves room for a slanted view. */
const MAX_RADIUS_SHARE = 1 / 3;
/** The middles are 14 cells apart or more, and span 10 in both directions when the code stands on a corner. */
const MIN_SPAN = 8;

let kernel: Kernel | undefined;

/** `margin` is the shade around the picture. A large one always may. */
export function mayHoldCode({ width, height, pixels }: GreyImage, margin: number): boolean {
  const side = Math.max(width, height);
  if (side > MAX_SIDE) return true;
  if (pixels.length === 0) return false;
  kernel ??= instantiate<Kernel>('finder-patterns');
  new Uint8Array(kernel.memory.buffer).set(pixels, PICTURE);
  kernel.findMiddles(width, height, margin, Math.floor(side * MAX_RADIUS_SHARE));
  return Math.max(kernel.spanOf(width, height, DARK_MIDDLE), kernel.spanOf(width, height, LIGHT_MIDDLE)) >= MIN_SPAN;
}
