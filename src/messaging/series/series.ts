// A field's readings over time, summed up step by step.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { type Clock, isoFormatter } from '../../base/clock.js';
import { invalid, type Refusal } from '../../base/errors.js';
import { DAY_MS, SECOND_MS } from '../../base/units.js';
import type { Store } from '../../store/store.js';
import type { EntityRow } from '../entity-lookup.js';
import { MAX_CLOCK_LEAD_MS } from '../readings.js';
import { assertInOrder, fromSchema, toSchema, unlessBlank } from '../time-range.js';
import type { Readings } from './blocks.js';
import { SERIES_THREAD } from './series-packer.js';
import type { Slice, SliceRequest } from './series-thread.js';

/** A month of ten-second steps fits. */
const MAX_POINTS = 300_000;
const POINTS_A_PAGE = 10_000;
const DEFAULT_POINTS = 1500;
const DAY_SECONDS = DAY_MS / SECOND_MS;
const ROUND_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
const MAX_STEP_SECONDS = 1e10;
const NOT_A_STEP = `must be a number of seconds, from 0.001 to ${MAX_STEP_SECONDS}`;

export const seriesRangeSchema = z.object({
  from: fromSchema.describe('Default: a day before `to`. Steps start here if it is given.'),
  to: toSchema.describe('Included. A date includes its whole day. Default: now.'),
  step: unlessBlank(z.coerce.number(NOT_A_STEP).min(0.001, NOT_A_STEP).max(MAX_STEP_SECONDS, NOT_A_STEP)).describe(
    'In seconds. Default: a round one that gives at most 1,500 points.',
  ),
});
export type SeriesRange = z.infer<typeof seriesRangeSchema>;

export const pointSchema = z
  .object({
    time: z.string().describe('The start of the step.'),
    min: z.number(),
    max: z.number(),
    avg: z.number(),
    count: z.int(),
  })
  .meta({ id: 'SeriesPoint' });
export type Point = z.infer<typeof pointSchema>;
export type SeriesRow = Point & { readonly entity: string; readonly field: string };

/** In epoch milliseconds. Steps are counted from `origin`. */
export interface Window {
  readonly from: number;
  readonly to: number;
  readonly origin: number;
  readonly stepMs: number;
}

interface Sums {
  readonly index: number;
  min: number;
  max: number;
  sum: number;
  count: number;
}

/** The shortest round step, in seconds, that cuts the span into few enough points. */
function defaultStep(spanMs: number): number {
  const least = spanMs / SECOND_MS / DEFAULT_POINTS;
  return ROUND_STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY_SECONDS) * DAY_SECONDS;
}

const tooManyPoints = (): Refusal =>
  invalid(`step: an answer has at most ${MAX_POINTS} points. Give a longer step or a shorter range.`);

function addReadings(steps: Map<number, Sums>, readings: Readings, { from, to, origin, stepMs }: Window): void {
  for (let at = 0; at < readings.length; at += 2) {
    const time = readings[at] as number;
    const value = readings[at + 1] as number;
    if (time < from || time > to) continue;
    const index = Math.floor((time - origin) / stepMs);
    const sums = steps.get(index);
    if (sums) {
      sums.min = Math.min(sums.min, value);
      sums.max = Math.max(sums.max, value);
      sums.sum += value;
      sums.count++;
    } else if (steps.set(index, { index, min: value, max: value, sum: value, count: 1 }).size > MAX_POINTS) {
      throw tooManyPoints();
    }
  }
}

export class Series {
  readonly #store: Store;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  fields({ no }: EntityRow): Promise<string[]> {
    return this.#store.readWith(SERIES_THREAD, 'listFields', no);
  }

  windowOf(range: SeriesRange): Window {
    assertInOrder(range);
    const end = range.to ?? this.#clock();
    const from = range.from ?? end - DAY_MS;
    return {
      from,
      // The newest reading of a clock that runs a little fast must show too.
      to: range.to ?? end + MAX_CLOCK_LEAD_MS,
      origin: range.from ?? 0,
      stepMs: Math.round((range.step ?? defaultStep(end - from)) * SECOND_MS),
    };
  }

  /** Several series in one table. It is read whole, so that too many points are refused before a download begins. */
  async rows(entities: readonly EntityRow[], fields: readonly string[], window: Window): Promise<SeriesRow[]> {
    const rows: SeriesRow[] = [];
    for (const entity of entities) {
      for (const field of fields) {
        for await (const points of this.pages(entity, field, window)) {
          if (rows.length + points.length > MAX_POINTS) throw tooManyPoints();
          for (const point of points) rows.push({ entity: entity.name, field, ...point });
        }
      }
    }
    return rows;
  }

  /** Oldest first, without the empty steps. Other requests get a turn between pages. */
  async *pages({ no }: EntityRow, field: string, window: Window): AsyncGenerator<Point[]> {
    const { from, to, origin, stepMs } = window;
    const steps = new Map<number, Sums>();
    for (let afterSeq: number | undefined = 0; afterSeq !== undefined; ) {
      const request: SliceRequest = { entityNo: no, field, from, to, afterSeq };
      const slice: Slice = await this.#store.readWith(SERIES_THREAD, 'readSlice', request);
      for (const readings of slice.parts) addReadings(steps, readings, window);
      afterSeq = slice.afterSeq;
    }
    const toIso = isoFormatter();
    const sorted = [...steps.values()].sort((one, other) => one.index - other.index);
    for (let at = 0; at < sorted.length; at += POINTS_A_PAGE) {
      if (at > 0) await nextTurn();
      yield sorted.slice(at, at + POINTS_A_PAGE).map(({ index, min, max, sum, count }) => {
        // Rounding, or a sum that overflowed, could put the mean outside the readings.
        const avg = Math.min(max, Math.max(min, sum / count));
        return { time: toIso(origin + index * stepMs), min, max, avg, count };
      });
    }
  }
}
