import { HOUR_MS, MINUTE_MS, SECOND_MS } from './units.js';

/** Milliseconds since the Unix epoch. It is passed in, so that tests need not sleep. */
export type Clock = () => number;

export const toIso = (time: number): string => new Date(time).toISOString();
export const toIsoOrNull = (time: number | null): string | null => (time === null ? null : toIso(time));

const digits = (value: number, count: number): string => String(Math.floor(value)).padStart(count, '0');

/** A `toIso` for many whole times in order. It formats each hour once, which is faster. */
export function isoFormatter(): (time: number) => string {
  let hour = { start: Number.NaN, text: '' };
  return (time) => {
    const start = Math.floor(time / HOUR_MS) * HOUR_MS;
    if (start !== hour.start) hour = { start, text: toIso(start).slice(0, -'00:00.000Z'.length) };
    const ms = time - start;
    return `${hour.text}${digits(ms / MINUTE_MS, 2)}:${digits((ms % MINUTE_MS) / SECOND_MS, 2)}.${digits(ms % SECOND_MS, 3)}Z`;
  };
}

/** The UTC date, as `2030-01-31`. */
export const dayOf = (time: number): string => toIso(time).slice(0, 10);

/** When the UTC month of `time` starts, or the month that is `monthsLater`. */
export function monthStart(time: number, monthsLater = 0): number {
  const date = new Date(time);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthsLater);
}
