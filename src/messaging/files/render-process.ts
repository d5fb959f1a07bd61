// The child process that renders one preview, so that a picture can neither stall nor crash the server.
import { writeFile } from 'node:fs/promises';
import h264, { type H264MP4Encoder } from 'h264-mp4-encoder';
import jpeg from 'jpeg-js';
import { codeOf, messageOf } from '../../base/errors.js';
import type { Spooled } from '../../store/spool.js';
import type { ClipType } from './clip-format.js';
import type { Preview } from './file-contents.js';
import type { Size } from './jpeg-frame.js';
import { burstFrames, commonestSize, type Frames, gifFrames, scaleTo } from './pictures.js';

const MAX_VIDEO_SIDE = 1280;
const MAX_POSTER_SIDE = 480;
/** One H.264 macroblock. */
const MIN_SIDE = 16;
const POSTER_QUALITY = 80;
const QUANTISATION = 26;

export interface RenderTask {
  readonly preview: Preview;
  readonly type: ClipType;
  readonly fps: number | null;
  readonly source: Spooled['source'];
  readonly output: string;
}

/** `code` is set when the machine is at fault and not the clip. */
export type RenderAnswer = { readonly problem?: string; readonly code?: string };

/** H.264 needs even sides. */
function sizeWithin({ width, height }: Size, maxSide: number): Size {
  const scale = Math.min(1, maxSide / Math.max(width, height));
  const side = (length: number): number => Math.max(MIN_SIDE, Math.round(length * scale) & ~1);
  return { width: side(width), height: side(height) };
}

async function poster({ pictures }: Frames): Promise<Uint8Array> {
  for await (const first of pictures) {
    return jpeg.encode(scaleTo(first, sizeWithin(first, MAX_POSTER_SIDE)), POSTER_QUALITY).data;
  }
  throw new Error('it has no picture');
}

async function startEncoder(size: Size, fps: number): Promise<H264MP4Encoder> {
  const encoder = await h264.createH264MP4Encoder();
  encoder.width = size.width;
  encoder.height = size.height;
  encoder.frameRate = Math.max(1, Math.round(fps));
  encoder.quantizationParameter = QUANTISATION;
  encoder.initialize();
  return encoder;
}

async function video({ pictures, fps }: Frames, task: RenderTask): Promise<Uint8Array> {
  const size = task.type === 'jpeg_burst' ? await commonestSize(task.source) : undefined;
  let encoder: H264MP4Encoder | undefined;
  for await (const picture of pictures) {
    encoder ??= await startEncoder(sizeWithin(size ?? picture, MAX_VIDEO_SIDE), task.fps ?? fps ?? 1);
    encoder.addFrameRgba(scaleTo(picture, encoder).data);
  }
  if (!encoder) throw new Error('it has no picture');
  encoder.finalize();
  return encoder.FS.readFile(encoder.outputFilename);
}

async function render(task: RenderTask): Promise<RenderAnswer> {
  const { preview, type, source, output } = task;
  try {
    const frames = type === 'gif' ? await gifFrames(source) : burstFrames(source);
    await writeFile(output, preview === 'poster' ? await poster(frames) : await video(frames, task), { mode: 0o600 });
    return {};
  } catch (error) {
    const isSystemError = error instanceof Error && 'syscall' in error;
    return { problem: messageOf(error), code: isSystemError ? codeOf(error) : undefined };
  }
}

process.once('message', (task: RenderTask) => void render(task).then((answer) => process.send?.(answer)));
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
