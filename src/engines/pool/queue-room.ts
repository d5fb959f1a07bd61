// When a queue of scans is full, be it one pool's or that of a server with workers.
import { unavailable } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import type { ScanJob } from '../job.js';

const MAX_QUEUED_MEMORY_BYTES = 256 * MB;

export const memoryOf = (job: ScanJob): number => ('bytes' in job.source ? job.size : 0);

/** Throws a 503 unless another scan fits. */
export function assertQueueRoom(load: number, room: number, queuedBytes: number): void {
  if (load < room && queuedBytes < MAX_QUEUED_MEMORY_BYTES) return;
  throw unavailable('queue_full', 'The scan queue is full. Try again shortly.');
}
