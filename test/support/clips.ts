import jpeg from 'jpeg-js';
import { GifWriter } from 'omggif';
import { zip } from './archives.js';

/** A JPEG of one shade of grey. */
export const frame = (shade: number, width = 64, height = 48) =>
  jpeg.encode({ width, height, data: Buffer.alloc(width * height * 4, shade) }, 90).data;

/** Frames named without leading zeros, and stored last first. */
export const burst = (frames: Buffer[], more: Record<string, Buffer> = {}) =>
  zip({ ...Object.fromEntries(frames.map((data, n) => [`frame${n + 1}.jpg`, data]).reverse()), ...more });

/** Black, white, black and so on, at five frames a second. */
export function gif(frames: number, side = 32) {
  const bytes = Buffer.alloc(1000 + frames * side * side);
  const writer = new GifWriter(bytes, side, side, { palette: [0x000000, 0xffffff] });
  for (let n = 0; n < frames; n++) writer.addFrame(0, 0, side, side, Array(side * side).fill(n % 2), { delay: 20 });
  return bytes.subarray(0, writer.end());
}
