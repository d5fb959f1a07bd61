// How many wrong guesses are allowed. An attempt counts as one until it has succeeded, so parallel ones gain nothing.
import { DAY_MS, MINUTE_MS } from '../base/units.js';
import type { RateLimit } from './rate-limiter.js';

const WINDOW_MINUTES = 15;
const windowMs = WINDOW_MINUTES * MINUTE_MS;
/** The tight limit is on the pair, so that a stranger elsewhere cannot cheaply lock a user out. */
const MAX_WRONG_PASSWORDS = { userAndAddress: 10, user: 100, address: 100 };
/** Three of a million codes are right at any time, so the daily limit is what makes guessing hopeless. */
const MAX_WRONG_CODES = { inWindow: 5, inDay: 20 };

/** Each provider is a `realm` of its own, so that one in trouble cannot use up the attempts of local users. */
export function passwordLimits(realm: string, user: string, address: string): RateLimit[] {
  const shared = { windowMs, what: `wrong passwords in ${WINDOW_MINUTES} minutes` };
  return [
    { ...shared, key: `sign-in ${realm} both ${user} ${address}`, limit: MAX_WRONG_PASSWORDS.userAndAddress },
    { ...shared, key: `sign-in ${realm} user ${user}`, limit: MAX_WRONG_PASSWORDS.user },
    { ...shared, key: `sign-in ${realm} address ${address}`, limit: MAX_WRONG_PASSWORDS.address },
  ];
}

/** Each `kind` is counted apart, so that a recovery code still works when somebody has used up the app's. */
export function codeLimits(kind: 'codes' | 'recovery codes', user: string): RateLimit[] {
  const { inWindow, inDay } = MAX_WRONG_CODES;
  return [
    { key: `daily ${kind} ${user}`, limit: inDay, windowMs: DAY_MS, what: `wrong ${kind} in a day` },
    { key: `${kind} ${user}`, limit: inWindow, windowMs, what: `wrong ${kind} in ${WINDOW_MINUTES} minutes` },
  ];
}
