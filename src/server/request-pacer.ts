// Callers take turns on the server's one thread, so that neither many requests nor large ones keep it from the others.
import type { Principal } from '../accounts/principal.js';
import { NOBODY, type Owner } from '../base/fairness/owner.js';
import { Pacer } from '../base/fairness/pacer.js';
import { TimeSlice } from '../base/fairness/time-slice.js';
import { KB } from '../base/units.js';

const REQUEST_MS = 0.1;
/** For JSON of many small values, such as a batch of messages. Long strings are quicker. */
const PARSED_BYTES_PER_MS = 16 * KB;

/** Both methods return a promise only when the request has to wait. */
export class RequestPacer {
  readonly #slice = new TimeSlice();
  readonly #pacer = new Pacer(() => this.#slice.ms);

  admit(owner: Owner, bytesToParse: number): Promise<void> | undefined {
    if (owner !== NOBODY) this.#slice.noteWorkOf(owner);
    return this.#pacer.spend(owner, REQUEST_MS + bytesToParse / PARSED_BYTES_PER_MS);
  }

  /** A client that tries again at once makes as much work as one that is served. A refusal waits behind no body. */
  refuse(principal: Principal | undefined): Promise<void> | undefined {
    return this.#pacer.spend({ account: principal?.account.id ?? NOBODY.account, key: 'refused' }, REQUEST_MS);
  }
}
