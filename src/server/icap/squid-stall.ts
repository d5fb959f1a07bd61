// Debian 12's Squid stops reading a download once its buffer for us is full, and goes on only when it
// has something for its own client. Left alone, such a download would hang.
import { KB, SECOND_MS } from '../../base/units.js';
import type { IcapRequest } from './wire.js';

const SQUID_BUFFER_BYTES = 64 * KB - 1;
/** A delay pool wakes Squid every second, and goes first, since that keeps the way open for a 403. */
const SURE_STALL_MS = 3 * SECOND_MS;
/** Past the first buffer, a silence is more likely the site's. */
const LIKELY_STALL_MS = 10 * SECOND_MS;
const REPEATED_STALL_MS = SECOND_MS / 2;
/** All of a body that its receiver may get before the verdict. */
export const MAX_EARLY_BYTES = 32;

/** Squid is known by the trailers that it allows. */
export const isFromSquid = ({ head }: IcapRequest): boolean => head.list('allow').includes('trailers');

/** Says when a silent Squid is to be woken: first with the HTTP head, and then with one byte at a time. */
export class SquidStall {
  /** How much of the body has been sent. Undefined until the head has. */
  sentBytes: number | undefined;
  #start: Buffer = Buffer.alloc(0);
  #sinceWaking = 0;

  /** Squid allows 204 for a body that fits its buffer. */
  static mayBefall(request: IcapRequest): boolean {
    return request.method === 'RESPMOD' && isFromSquid(request) && !request.head.list('allow').includes('204');
  }

  received(bytes: Buffer): void {
    this.#sinceWaking += bytes.length;
    if (this.#start.length < MAX_EARLY_BYTES)
      this.#start = Buffer.concat([this.#start, bytes.subarray(0, MAX_EARLY_BYTES)]);
  }

  /** The silence after which to wake it. */
  get patienceMs(): number {
    if (this.#sinceWaking < SQUID_BUFFER_BYTES || this.sentBytes === MAX_EARLY_BYTES) return Infinity;
    if (this.sentBytes !== undefined) return REPEATED_STALL_MS;
    return this.#sinceWaking === SQUID_BUFFER_BYTES ? SURE_STALL_MS : LIKELY_STALL_MS;
  }

  /** What to wake it with. */
  next(): 'head' | Buffer {
    const sent = this.sentBytes;
    this.#sinceWaking = 0;
    this.sentBytes = sent === undefined ? 0 : sent + 1;
    return sent === undefined ? 'head' : this.#start.subarray(sent, sent + 1);
  }
}
