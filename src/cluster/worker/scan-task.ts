// One scan on a worker: claim it, fetch the file, scan, and send the outcome.
import type { NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import type { Spool, Spooled } from '../../store/spool.js';
import type { FileStore } from '../broker/file-store.js';
import { ask, partBytes } from '../broker/requests.js';
import { type Claim, MAX_REASON_CHARS, type Outcome, type Protocol, type RemoteJob } from '../protocol.js';
import type { Follower } from './follower.js';

export interface ScanTaskParts {
  readonly connection: NatsConnection;
  readonly protocol: Protocol;
  readonly files: FileStore;
  readonly spool: Spool;
  readonly follower: Follower;
  readonly log: Logger;
}

type Chunks = Parameters<Spool['take']>[0];

async function examine(
  { spool, follower }: ScanTaskParts,
  claim: Claim,
  job: RemoteJob,
  chunks: Chunks,
): Promise<Outcome> {
  let file: Spooled | undefined;
  try {
    file = await spool.take(chunks, job.size);
    if (file.sha256 !== job.sha256) throw new Error('the file arrived damaged');
    return { report: await follower.scan(claim.manifest, { ...job, source: file.source }) };
  } catch (error) {
    return { failure: messageOf(error).slice(0, MAX_REASON_CHARS) };
  } finally {
    if (file) await spool.discard(file);
  }
}

async function send({ connection, protocol }: ScanTaskParts, { scan, worker }: Claim, outcome: Outcome): Promise<void> {
  const json = Buffer.from(JSON.stringify(outcome));
  const step = partBytes(connection);
  for (let offset = 0; offset < json.length; offset += step) {
    const head = { scan, worker, offset, isLast: offset + step >= json.length };
    const answer = await ask(connection, protocol.outcome, { head, bytes: json.subarray(offset, offset + step) });
    if (!answer.head.isWanted) return;
  }
}

/** Resolves once the server needs no more of this worker. `onScanned` is called when the thread is free again. */
export async function runScanTask(parts: ScanTaskParts, claim: Claim, onScanned: () => void): Promise<void> {
  const { connection, protocol, files, log } = parts;
  const { head, bytes } = await ask(connection, protocol.claim, { head: claim });
  if (!head.job) return;
  const hash = head.job.sha256;
  const outcome = await examine(parts, claim, head.job, head.key ? files.read(claim.scan, head.key) : [bytes]);
  onScanned();
  if ('failure' in outcome) log.warn({ hash, reason: outcome.failure }, 'a scan goes back to the server');
  else log.debug({ hash, size: head.job.size }, 'scanned');
  await send(parts, claim, outcome);
}
