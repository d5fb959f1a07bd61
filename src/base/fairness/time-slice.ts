import { SECOND_MS } from '../units.js';
import type { Owner } from './owner.js';

const SHARED_MS = 10;
const ALONE_MS = 40;

/** How long one kind of work may hold the event loop. Longer slices mean fewer commits, so a lone account gets them. */
export class TimeSlice {
  #lastAccount: string | undefined;
  #sharedAt = -Infinity;

  get ms(): number {
    return performance.now() - this.#sharedAt < SECOND_MS ? SHARED_MS : ALONE_MS;
  }

  noteWorkOf({ account }: Owner): void {
    if (account !== (this.#lastAccount ?? account)) this.#sharedAt = performance.now();
    this.#lastAccount = account;
  }
}
