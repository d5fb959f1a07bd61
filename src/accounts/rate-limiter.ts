import type { Clock } from '../base/clock.js';
import { Refusal } from '../base/errors.js';
import { MINUTE_MS, SECOND_MS } from '../base/units.js';

export interface RateLimit {
  /** What is counted, and for whom. */
  readonly key: string;
  /** Null for no limit. */
  readonly limit: number | null;
  readonly windowMs: number;
  /** Completes "The limit of 30 ...". */
  readonly what: string;
}

interface Window {
  count: number;
  readonly endsAt: number;
}

export function tooManyRequests(code: string, message: string, retryAfterMs: number, fields: object = {}): Refusal {
  const retryAfterSeconds = Math.max(1, Math.ceil(retryAfterMs / SECOND_MS));
  return new Refusal(429, code, message, { retryAfterSeconds, fields: { error: 'Too Many Requests', ...fields } });
}

/** Fixed windows in memory. Each opens with its first request. */
export class RateLimiter {
  readonly #windows = new Map<string, Window>();
  readonly #clock: Clock;
  #nextSweepAt = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Counts one request against all the limits, or throws a 429 and counts it against none. */
  take(...limits: readonly RateLimit[]): void {
    const now = this.#clock();
    if (now >= this.#nextSweepAt) this.#sweep(now);
    const windows: Window[] = [];
    for (const { key, limit, windowMs, what } of limits) {
      if (limit === null) continue;
      let window = this.#windows.get(key);
      if (!window || window.endsAt <= now) {
        window = { count: 0, endsAt: now + windowMs };
        this.#windows.set(key, window);
      }
      if (window.count >= limit) {
        throw tooManyRequests('rate_limited', `The limit of ${limit} ${what} is reached.`, window.endsAt - now, {
          limit,
        });
      }
      windows.push(window);
    }
    for (const window of windows) window.count++;
  }

  /** Undoes a `take`, for limits that count only failures. */
  giveBack(...limits: readonly RateLimit[]): void {
    for (const { key } of limits) {
      const window = this.#windows.get(key);
      if (window && window.count > 0) window.count--;
    }
  }

  #sweep(now: number): void {
    for (const [key, window] of this.#windows) if (window.endsAt <= now) this.#windows.delete(key);
    this.#nextSweepAt = now + MINUTE_MS;
  }
}
