// One scan on a worker: fetch the file, scan it in its turn, and send the outcome.
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import type { Spool, Spooled } from '../../store/spool.js';
import type { FileStore } from '../broker/file-store.js';
import { ask, type Publisher, partBytes } from '../broker/requests.js';
import { type Assignment, MAX_REASON_CHARS, type Outcome, type Protocol } from '../protocol.js';
import type { Follower } from './follower.js';
import type { ScanQueue } from './scan-queue.js';

export interface ScanTaskParts {
  readonly worker: string;
  readonly connection: NatsConnection;
  readonly publisher: Publisher;
  readonly protocol: Protocol;
  readonly files: FileStore;
  readonly spool: Spool;
  readonly queue: ScanQueue;
  readonly follower: Follower;
  readonly log: Logger;
}

export interface ScanTask extends Assignment {
  /** For good: if it is sent again meanwhile, it is declined. */
  isWithdrawn: boolean;
}

async function examine(parts: ScanTaskParts, task: ScanTask, bytes: Uint8Array): Promise<Outcome> {
  const { files, spool, queue, follower } = parts;
  const { scan, manifest, job, key } = task;
  let file: Spooled | undefined;
  try {
    file = await spool.take(key ? files.read(scan, key) : [bytes], job.size);
    if (file.sha256 !== job.sha256) throw new Error('the file arrived damaged');
    if (task.isWithdrawn) return { declined: true };
    const { source } = file;
    return { report: await queue.add(task, () => follower.scan(manifest, { ...job, source })) };
  } catch (error) {
    return task.isWithdrawn ? { declined: true } : { failure: messageOf(error).slice(0, MAX_REASON_CHARS) };
  } finally {
    if (file) await spool.discard(file);
  }
}

export async function sendOutcome(parts: ScanTaskParts, scan: string, outcome: Outcome): Promise<void> {
  const { worker, connection, publisher, protocol } = parts;
  const json = Buffer.from(JSON.stringify(outcome));
  const step = partBytes(connection);
  for (let offset = 0; ; offset += step) {
    const isLast = offset + step >= json.length;
    const part = { head: { scan, worker, offset, isLast }, bytes: json.subarray(offset, offset + step) };
    if (isLast) return publisher.publish(protocol.outcome, part);
    if (!(await ask(connection, protocol.outcomePart, part)).head.isWanted) return;
  }
}

/** Resolves once the server needs no more of this worker. */
export async function runScanTask(parts: ScanTaskParts, task: ScanTask, bytes: Uint8Array): Promise<void> {
  const { sha256: hash, size } = task.job;
  const outcome = await examine(parts, task, bytes);
  if ('failure' in outcome) parts.log.warn({ hash, reason: outcome.failure }, 'a scan goes back to the server');
  else if ('report' in outcome) parts.log.debug({ hash, size }, 'scanned');
  await sendOutcome(parts, task.scan, outcome);
}
