// Decodes a clip's frames and scales them. It runs only in the rendering process.
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { GifReader } from 'omggif';
import type { Spooled } from '../../store/spool.js';
import { framesIn, MAX_FRAMES, openZip } from './clip-format.js';
import { decodeFrame, frameSize, MAX_MEGAPIXELS, type Picture, RGBA, type Size } from './jpeg-frame.js';

const GIF_TICKS_PER_SECOND = 100;
/** What browsers make of a delay of 0 or 1. */
const USUAL_GIF_DELAY = 10;
const DISPOSAL = { clear: 2, restore: 3 };

export interface Frames {
  /** Set when the clip itself says. */
  readonly fps?: number;
  readonly pictures: AsyncIterable<Picture> | Iterable<Picture>;
}

/** A member that cannot be unpacked is empty. */
async function* frameFiles(source: Spooled['source']): AsyncGenerator<Buffer> {
  const zip = await openZip(source);
  try {
    for (const entry of await framesIn(zip)) {
      yield await zip
        .openReadStreamPromise(entry)
        .then(buffer)
        .catch(() => Buffer.alloc(0));
    }
  } finally {
    zip.close();
  }
}

/** Of a burst's frames; the larger of two that are equally common. */
export async function commonestSize(source: Spooled['source']): Promise<Size | undefined> {
  const tallies = new Map<string, { size: Size; count: number }>();
  for await (const bytes of frameFiles(source)) {
    const size = frameSize(bytes);
    if (!size) continue;
    const key = `${size.width}x${size.height}`;
    tallies.set(key, { size, count: (tallies.get(key)?.count ?? 0) + 1 });
  }
  const area = ({ width, height }: Size): number => width * height;
  return [...tallies.values()].sort((a, b) => b.count - a.count || area(b.size) - area(a.size))[0]?.size;
}

/** A camera's damaged frame is left out; only a clip with no good frame fails. */
export function burstFrames(source: Spooled['source']): Frames {
  async function* pictures(): AsyncGenerator<Picture> {
    let isAnyGood = false;
    for await (const bytes of frameFiles(source)) {
      const picture = decodeFrame(bytes);
      if (!picture) continue;
      isAnyGood = true;
      yield picture;
    }
    if (!isAnyGood) throw new Error(`no frame is a readable JPEG of up to ${MAX_MEGAPIXELS} megapixels`);
  }
  return { pictures: pictures() };
}

export async function gifFrames(source: Spooled['source']): Promise<Frames> {
  const gif = new GifReader('path' in source ? await readFile(source.path) : source.bytes);
  const { width, height } = gif;
  if (gif.numFrames() > MAX_FRAMES) throw new Error(`it has more than ${MAX_FRAMES} frames`);
  if (width * height > MAX_MEGAPIXELS * 1e6) throw new Error(`it is larger than ${MAX_MEGAPIXELS} megapixels`);
  const frames = Array.from({ length: gif.numFrames() }, (_, index) => gif.frameInfo(index));
  if (frames.length === 0 || width * height === 0) throw new Error('it has no picture');
  if (frames.some((frame) => frame.x + frame.width > width || frame.y + frame.height > height)) {
    throw new Error('a frame lies outside the picture');
  }
  function* pictures(): Generator<Picture> {
    let data = new Uint8Array(width * height * RGBA);
    for (const [index, frame] of frames.entries()) {
      const before = frame.disposal === DISPOSAL.restore ? data.slice() : data;
      gif.decodeAndBlitFrameRGBA(index, data);
      yield { width, height, data };
      data = before;
      if (frame.disposal !== DISPOSAL.clear) continue;
      for (let y = frame.y; y < frame.y + frame.height; y++) {
        data.fill(0, (y * width + frame.x) * RGBA, (y * width + frame.x + frame.width) * RGBA);
      }
    }
  }
  const ticks = frames.reduce((sum, { delay }) => sum + (delay > 1 ? delay : USUAL_GIF_DELAY), 0);
  return { fps: (frames.length * GIF_TICKS_PER_SECOND) / ticks, pictures: pictures() };
}

/** Writes the mean of a box of source pixels to `target`. */
function average(
  source: Picture,
  box: readonly [number, number, number, number],
  target: Uint8Array,
  at: number,
): void {
  const left = Math.floor(box[0]);
  const top = Math.floor(box[1]);
  const right = Math.max(left + 1, Math.floor(box[2]));
  const bottom = Math.max(top + 1, Math.floor(box[3]));
  for (let channel = 0; channel < 3; channel++) {
    let sum = 0;
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) sum += source.data[(y * source.width + x) * RGBA + channel] ?? 0;
    }
    target[at + channel] = sum / ((right - left) * (bottom - top));
  }
}

/** The picture at another size, in its own proportions, with black bars where they differ. */
export function scaleTo(source: Picture, { width, height }: Size): Picture {
  if (source.width === width && source.height === height) return source;
  const data = new Uint8Array(width * height * RGBA);
  const scale = Math.min(width / source.width, height / source.height);
  // A bar of a pixel or two, from rounding, looks worse than the stretch that avoids it.
  const span = (own: number, room: number): number => (room - own * scale < 3 ? room : Math.ceil(own * scale));
  const columns = span(source.width, width);
  const rows = span(source.height, height);
  const corner = ((height - rows) >> 1) * width + ((width - columns) >> 1);
  const stepX = source.width / columns;
  const stepY = source.height / rows;
  for (let y = 0; y < rows; y++) {
    for (let x = 0; x < columns; x++) {
      average(source, [x * stepX, y * stepY, (x + 1) * stepX, (y + 1) * stepY], data, (corner + y * width + x) * RGBA);
    }
  }
  return { width, height, data };
}
