// Callers take turns on the server's one thread, so that neither many requests nor large ones keep it from the others.
import { setTimeout as sleep } from 'node:timers/promises';
import { ownerOf, type Principal } from '../accounts/principal.js';
import { Refusal } from '../base/errors.js';
import { NOBODY, type Owner } from '../base/fairness/owner.js';
import { Pacer } from '../base/fairness/pacer.js';
import { TimeSlice } from '../base/fairness/time-slice.js';
import { KB, SECOND_MS } from '../base/units.js';

const REQUEST_MS = 0.1;
/** For JSON of many small values, such as a batch of messages. Long strings are quicker. */
const PARSED_BYTES_PER_MS = 16 * KB;

/** An account is told to try again later at most this often, after a first second's worth. */
const RETRY_ANSWERS_PER_SECOND = 1000;

export class RequestPacer {
  readonly #slice = new TimeSlice();
  readonly #pacer = new Pacer(() => this.#slice.ms);
  /** By account: until when its refusals so far would last at that rate. */
  readonly #refusedUntil = new Map<string, number>();

  /** Returns a promise only when the request has to wait. */
  admit(owner: Owner, bytesToParse: number): Promise<void> | undefined {
    if (owner !== NOBODY) this.#slice.noteWorkOf(owner);
    return this.#pacer.spend(owner, REQUEST_MS + bytesToParse / PARSED_BYTES_PER_MS);
  }

  /** A client that tries again at once makes as much work as one that is served. A refusal waits behind no body. */
  async refuse(principal: Principal | undefined, error: unknown): Promise<void> {
    const { account } = principal ? ownerOf(principal) : NOBODY;
    const delayMs = error instanceof Refusal && error.retryAfterSeconds !== undefined ? this.#delayMsFor(account) : 0;
    if (delayMs > 0) await sleep(delayMs);
    await this.#pacer.spend({ account, key: 'refused' }, REQUEST_MS);
  }

  /** A second at most. Clients that ignore `Retry-After` would otherwise keep a core busy with their refusals. */
  #delayMsFor(account: string): number {
    const now = performance.now();
    const owedMs = Math.max(0, (this.#refusedUntil.get(account) ?? 0) - now) + SECOND_MS / RETRY_ANSWERS_PER_SECOND;
    this.#refusedUntil.set(account, now + Math.min(owedMs, 2 * SECOND_MS));
    return owedMs - SECOND_MS;
  }
}
