// Which bytes of a file a receiver has, so that a download in parts ends with its last part and no sooner.
import type { ByteRange } from '../../store/sealed-files.js';

/** Past this many separate parts the last are forgotten, and the receiver has to delete the file itself. */
const MAX_PARTS = 100;

export interface Progress {
  /** What arrived whole. In order, and no two touch. */
  readonly parts: readonly ByteRange[];
  /** What was sent of the last download, if it broke off. Only the receiver knows how much of it arrived. */
  readonly broken?: ByteRange;
}

export const parseProgress = (json: string | null): Progress => JSON.parse(json ?? '{"parts":[]}') as Progress;

function without(parts: readonly ByteRange[], gap: ByteRange): ByteRange[] {
  return parts
    .flatMap(({ start, end }) => [
      { start, end: Math.min(end, gap.start) },
      { start: Math.max(start, gap.end), end },
    ])
    .filter(({ start, end }) => start < end);
}

function merged(ranges: readonly ByteRange[]): ByteRange[] {
  const parts: ByteRange[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = parts.at(-1);
    if (last && range.start <= last.end) parts.splice(-1, 1, { ...last, end: Math.max(last.end, range.end) });
    else if (range.start < range.end) parts.push(range);
  }
  return parts.slice(0, MAX_PARTS);
}

export const bytesIn = (ranges: readonly ByteRange[]): number =>
  merged(ranges).reduce((sum, { start, end }) => sum + end - start, 0);

/** A receiver that goes on from within a broken download has what lies before that point. */
export function resumedAt({ parts, broken }: Progress, start: number): Progress {
  return { parts: broken && start <= broken.end ? merged([...parts, { start: broken.start, end: start }]) : parts };
}

export const received = (progress: Progress, { start, end }: ByteRange): Progress => ({
  ...progress,
  parts: merged([...progress.parts, { start, end }]),
});

export const brokenOff = ({ parts }: Progress, { start, end }: ByteRange): Progress => ({
  parts: merged(without(parts, { start, end })),
  broken: { start, end },
});
