import { SECOND_MS } from './units.js';

/** An HTTP date is in GMT, also in the old form that does not say so. */
const timeOf = (date: string): number => Date.parse(/ \d{4}$/.test(date) ? `${date} GMT` : date);

/** The wait that a `Retry-After` of seconds or a date asks for. The answer's `Date` is used, since clocks differ. */
export function retryAfterMs(retryAfter = '', date = ''): number | undefined {
  const isSeconds = /^\d+(?:\.\d+)?$/.test(retryAfter);
  const ms = isSeconds ? Number(retryAfter) * SECOND_MS : timeOf(retryAfter) - (timeOf(date) || Date.now());
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
