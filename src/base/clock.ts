/** Milliseconds since the Unix epoch. It is passed in, so that tests need not sleep. */
export type Clock = () => number;

export const toIso = (time: number): string => new Date(time).toISOString();
export const toIsoOrNull = (time: number | null): string | null => (time === null ? null : toIso(time));

/** The UTC date, as `2030-01-31`. */
export const dayOf = (time: number): string => toIso(time).slice(0, 10);

/** When the UTC month of `time` starts, or the month that is `monthsLater`. */
export function monthStart(time: number, monthsLater = 0): number {
  const date = new Date(time);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthsLater);
}
