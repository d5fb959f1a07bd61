// Whether resident memory levels off.
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryMb, treeMemoryMb } from '../bench/appliance.js';
import { MINUTE_MS, SECOND_MS } from '../src/base/units.js';

/** In a shorter run, caches and heaps are still finding their size. */
export const MIN_JUDGED_MS = 10 * MINUTE_MS;
const SAMPLE_INTERVAL_MS = 2 * SECOND_MS;
const PARTS = 4;
const TOLERATED_GROWTH = 0.03;

export interface Trend {
  /** The median of each quarter of the run. Medians see through the rise and fall of garbage. */
  readonly quartersMb: readonly number[];
  readonly peakMb: number;
  /** The first half is for warming up, so this compares the last quarter with the third. */
  readonly levelsOff: boolean;
}

export function trendOf(samplesMb: readonly number[]): Trend {
  const quartersMb = Array.from({ length: PARTS }, (_, part) => {
    const samples = samplesMb.slice((part * samplesMb.length) / PARTS, ((part + 1) * samplesMb.length) / PARTS);
    return samples.sort((a, b) => a - b)[samples.length >> 1] ?? Number.NaN;
  });
  const [third, last] = quartersMb.slice(-2) as [number, number];
  return { quartersMb, peakMb: Math.max(...samplesMb), levelsOff: last <= third * (1 + TOLERATED_GROWTH) };
}

/** The server is also judged alone, since a leak in it would be a small share of the whole. */
export async function watchMemory(pid: number, isOver: () => boolean): Promise<Record<string, Trend>> {
  const [server, tree]: [number[], number[]] = [[], []];
  while (!isOver()) {
    server.push(memoryMb(pid));
    // A child that ends while it is read spoils that one sample.
    try {
      tree.push(treeMemoryMb(pid));
    } catch {}
    await sleep(SAMPLE_INTERVAL_MS);
  }
  return { 'the server': trendOf(server), 'the process tree': trendOf(tree.filter(Number.isFinite)) };
}
