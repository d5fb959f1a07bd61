import { Cron } from 'croner';
import { HOUR_MS, MINUTE_MS } from '../../base/units.js';

export interface Schedule {
  readonly cron: string;
  readonly timezone?: string;
}

/** The most that clocks go back. */
const LONGEST_REPEAT_MS = 2 * HOUR_MS;

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: name }));
  } catch {
    return false;
  }
}

/** The first time after `after`, or undefined if there is none. Throws for a pattern that cannot be read. */
export function nextTime({ cron, timezone = 'UTC' }: Schedule, after: number): number | undefined {
  // The library would take a text with a colon for a date.
  if (cron.includes(':')) throw new Error('a pattern holds no colon');
  const pattern = new Cron(cron, { timezone });
  // In the hour that repeats when clocks go back, the library may answer with that hour's first passing.
  for (let from = after; from <= after + LONGEST_REPEAT_MS; from += MINUTE_MS) {
    const next = pattern.nextRun(new Date(from))?.getTime();
    if (next === undefined || next > after) return next;
  }
  return undefined;
}
