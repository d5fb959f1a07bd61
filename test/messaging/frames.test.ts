import fc from 'fast-check';
import jpeg from 'jpeg-js';
import { expect, it } from 'vitest';
import { decodeFrame, frameSize } from '../../src/messaging/files/jpeg-frame.js';
import { commonestSize } from '../../src/messaging/files/pictures.js';
import { burst, frame } from '../support/clips.js';

/** 32 by 16, and black but for its top left corner. */
const marked = jpeg.encode(
  {
    width: 32,
    height: 16,
    data: Buffer.alloc(32 * 16 * 4).map((_, at) => ((at >> 2) % 32 < 8 && at < 32 * 8 * 4 ? 255 : 0)),
  },
  90,
).data;

function oriented(orientation: number) {
  const exif = Buffer.from(
    `ffe100224578696600004d4d002a0000000800010112000300000001000${orientation}000000000000`,
    'hex',
  );
  return Buffer.concat([marked.subarray(0, 2), exif, marked.subarray(2)]);
}

it('decodes a frame with no Huffman tables, or no end marker', () => {
  const at = marked.indexOf(Buffer.of(0xff, 0xc4));
  const bare = Buffer.concat([marked.subarray(0, at), marked.subarray(at + 2 + marked.readUInt16BE(at + 2))]);
  for (const bytes of [bare, marked.subarray(0, -2)]) {
    expect(decodeFrame(bytes)?.data).toEqual(jpeg.decode(marked, { useTArray: true }).data);
  }
});

it.each([
  [1, 32, 'top left'],
  [2, 32, 'top right'],
  [3, 32, 'bottom right'],
  [4, 32, 'bottom left'],
  [5, 16, 'top left'],
  [6, 16, 'top right'],
  [7, 16, 'bottom right'],
  [8, 16, 'bottom left'],
])('turns a frame of orientation %i upright', (orientation, expectedWidth, corner) => {
  const { width, height, data } = decodeFrame(oriented(orientation))!;
  expect([width, frameSize(oriented(orientation))]).toEqual([expectedWidth, { width, height }]);
  const x = corner.endsWith('left') ? 0 : width - 1;
  const y = corner.startsWith('top') ? 0 : height - 1;
  expect(data[(y * width + x) * 4]).toBeGreaterThan(200);
});

it('sizes a video by most of its frames, not by a thumbnail in front', async () => {
  const bytes = burst([frame(0, 8, 8), Buffer.from('junk'), frame(0), frame(0), frame(0, 200, 100)]);
  expect(await commonestSize({ bytes })).toEqual({ width: 64, height: 48 });
});

it('reads a damaged header without throwing', () => {
  const whole = oriented(6);
  const damage = fc.array(fc.tuple(fc.nat(200), fc.nat(255)), { maxLength: 6 });
  const property = fc.property(damage, fc.nat(whole.length), (changes, length) => {
    const bytes = Buffer.from(whole);
    for (const [at, value] of changes) bytes[at] = value;
    expect(frameSize(bytes.subarray(0, length))?.width ?? 1).toBeGreaterThan(0);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
