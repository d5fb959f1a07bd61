import { Cron } from 'croner';

export interface Schedule {
  readonly cron: string;
  readonly timezone?: string;
}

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
  return new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime();
}
