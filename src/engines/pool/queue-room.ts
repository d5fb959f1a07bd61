// When a queue of scans is full, and for whom, be it one pool's or that of a server with workers.
import { unavailable } from '../../base/errors.js';
import { Holdings } from '../../base/fairness/holdings.js';
import type { Owner } from '../../base/fairness/owner.js';
import { MB } from '../../base/units.js';
import type { ScanJob } from '../job.js';

const MAX_QUEUED_MEMORY_BYTES = 256 * MB;

export class QueueRoom {
  readonly #scans = new Holdings();
  readonly #bytes = new Holdings();

  /** Throws a 503 unless another of the owner's scans fits. */
  assert(owner: Owner, places: number): void {
    if (this.#scans.hasRoom(owner, places) && this.#bytes.hasRoom(owner, MAX_QUEUED_MEMORY_BYTES)) return;
    throw unavailable('queue_full', 'The scan queue is full. Try again shortly.');
  }

  /** Returns how to give the place back. */
  occupy(owner: Owner, job: ScanJob): () => void {
    const bytes = 'bytes' in job.source ? job.source.bytes.length : 0;
    const add = (sign: number): void => {
      this.#scans.add(owner, sign);
      this.#bytes.add(owner, sign * bytes);
    };
    add(1);
    return () => add(-1);
  }
}
