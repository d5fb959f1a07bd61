// Each delivery is queued in its scan's commit and attempted once. The queue and the log are the same table.

import { hash, randomUUID } from 'node:crypto';
import PQueue from 'p-queue';
import { z } from 'zod';
import { type Clock, toIso } from '../base/clock.js';
import { codeOf, conflict, messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { SECOND_MS } from '../base/units.js';
import type { Page, PageQuery } from '../base/validation.js';
import type { OutboundClient } from '../outbound/client.js';
import type { ListFields } from '../store/listing.js';
import { outlastStorageFaults } from '../store/storage-faults.js';
import type { Store } from '../store/store.js';
import { failedExamination } from './examiner.js';
import type { History, ScanTicket } from './history.js';
import type { Profiles } from './profiles.js';
import { resultOf } from './result.js';
import { webhookBody, webhookHeaders } from './webhook-request.js';

const TIMEOUT_MS = 10 * SECOND_MS;
export const MAX_QUEUED_PER_PROFILE = 1000;
const CONCURRENCY_PER_PROFILE = 8;
/** Entries of the delivery log that a profile keeps. */
const LOG_LENGTH = 5000;
const TRIM_EVERY = 100;
const RETRY_WRITE_MS = 2 * SECOND_MS;

export const deliverySchema = z
  .object({
    scanId: z.string().nullable().describe('Null for a test delivery.'),
    requestId: z.string(),
    status: z.enum(['queued', 'sending', 'delivered', 'failed', 'dropped']),
    httpStatus: z.int().nullable(),
    error: z.string().nullable(),
    durationMs: z.int().nullable(),
    createdAt: z.string(),
  })
  .meta({ id: 'WebhookDelivery' });
export type Delivery = z.infer<typeof deliverySchema>;
type Outcome = Pick<Delivery, 'status' | 'httpStatus' | 'error' | 'durationMs'>;

interface Queued extends Pick<ScanTicket, 'accountId' | 'profileId' | 'scanId'> {
  readonly seq: number;
}

export interface WebhooksParts {
  readonly store: Store;
  readonly profiles: Profiles;
  readonly history: History;
  readonly outbound: OutboundClient;
  readonly clock: Clock;
  readonly log: Logger;
}

const notSent = (error: string): Outcome => ({ status: 'dropped', httpStatus: null, error, durationMs: null });

const CUT_OFF: Outcome = {
  ...notSent('The server ended during the attempt; it may or may not have arrived.'),
  status: 'failed',
};

const LIST_FIELDS: ListFields = {
  text: { status: 'status', scanId: 'scan_id', error: 'coalesce(error, http_status)' },
  values: { durationMs: 'duration_ms', createdAt: 'created_at' },
};

export class Webhooks {
  readonly #parts: WebhooksParts;
  /** One a profile, so that a slow receiver holds up only its own deliveries. */
  readonly #queues = new Map<string, PQueue>();
  readonly #insertsSinceTrim = new Map<string, number>();
  #isStopped = false;

  constructor(parts: WebhooksParts) {
    this.#parts = parts;
  }

  /** A delivery that was cut off may have arrived, so it is not sent again. */
  resume(): void {
    const { store } = this.#parts;
    const queued = store.all<Queued>(
      `SELECT seq, account_id AS accountId, profile_id AS profileId, scan_id AS scanId
       FROM webhook_deliveries JOIN profiles ON profiles.id = profile_id WHERE status = 'queued' ORDER BY seq`,
    );
    for (const delivery of queued) this.#schedule(delivery);
    const cutOff = store.all<Queued>("SELECT seq, scan_id AS scanId FROM webhook_deliveries WHERE status = 'sending'");
    // The start does not wait for these writes, since the disk may be full.
    for (const delivery of cutOff)
      this.#record(delivery, CUT_OFF).catch((error: unknown) => this.#logUnrecorded(delivery, error));
  }

  /** Inside the write that records the scan. */
  enqueue({ accountId, profileId, scanId, requestId }: ScanTicket): void {
    const { store } = this.#parts;
    const sql = "SELECT count(*) FROM webhook_deliveries WHERE profile_id = ? AND status = 'queued'";
    const isFull = store.count(sql, profileId) >= MAX_QUEUED_PER_PROFILE;
    const outcome: Outcome = isFull
      ? notSent(`${MAX_QUEUED_PER_PROFILE} deliveries were already waiting for this receiver.`)
      : { status: 'queued', httpStatus: null, error: null, durationMs: null };
    const seq = this.#insert(profileId, { scanId, requestId, ...outcome });
    if (seq !== undefined && !isFull) store.afterCommit(() => this.#schedule({ seq, accountId, profileId, scanId }));
  }

  /** Sends a made-up result, marked `test`, and waits for the receiver. */
  async sendTest(profileId: string, requestId: string): Promise<Delivery> {
    const { store, profiles, clock } = this.#parts;
    if (!profiles.webhookOf(profileId)) throw conflict('This profile has no webhook.');
    const examination = failedExamination({ sha256: hash('sha256', ''), size: 0 }, 'This is a test delivery.');
    const identity = { scanId: randomUUID(), requestId, startedAt: clock(), endedAt: clock() };
    const result = resultOf(examination, { name: 'webhook-test', scanType: 'file' }, {}, identity);
    const outcome = await this.#send(profileId, webhookBody(result, { test: true }), requestId);
    const delivery = { scanId: null, requestId, ...outcome };
    await store.write(() => this.#insert(profileId, delivery));
    return { ...delivery, createdAt: toIso(clock()) };
  }

  list(profileId: string, query: PageQuery): Promise<Page<Delivery>> {
    const columns = `scan_id AS scanId, request_id AS requestId, status, http_status AS httpStatus, error,
                     duration_ms AS durationMs, created_at AS createdAt`;
    const request = {
      columns,
      from: 'webhook_deliveries',
      where: { 'profile_id = ?': profileId },
      fields: LIST_FIELDS,
      orderBy: 'seq DESC',
    };
    type Row = Omit<Delivery, 'createdAt'> & { createdAt: number };
    return this.#parts.store.page(request, query, (row: Row) => ({ ...row, createdAt: toIso(row.createdAt) }));
  }

  /** Lets attempts in flight end. What is still queued is sent after the next start. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    for (const queue of this.#queues.values()) queue.clear();
    await Promise.all([...this.#queues.values()].map((queue) => queue.onIdle()));
  }

  /** Returns undefined when the profile has been deleted since the scan began. */
  #insert(profileId: string, delivery: Omit<Delivery, 'createdAt'>): number | undefined {
    const { store, clock } = this.#parts;
    const { changes, lastInsertRowid } = store.run(
      `INSERT INTO webhook_deliveries SELECT NULL, id, @scanId, @requestId, @status, @httpStatus, @error, @durationMs, @now
       FROM profiles WHERE id = @profileId`,
      { ...delivery, profileId, now: clock() },
    );
    const inserts = ((this.#insertsSinceTrim.get(profileId) ?? 0) + 1) % TRIM_EVERY;
    this.#insertsSinceTrim.set(profileId, inserts);
    if (inserts === 0) {
      store.run(
        `DELETE FROM webhook_deliveries WHERE profile_id = @profileId AND status NOT IN ('queued', 'sending') AND seq <=
         (SELECT seq FROM webhook_deliveries WHERE profile_id = @profileId ORDER BY seq DESC LIMIT 1 OFFSET ${LOG_LENGTH})`,
        { profileId },
      );
    }
    return changes > 0 ? Number(lastInsertRowid) : undefined;
  }

  #schedule(delivery: Queued): void {
    if (this.#isStopped) return;
    let queue = this.#queues.get(delivery.profileId);
    if (!queue) {
      queue = new PQueue({ concurrency: CONCURRENCY_PER_PROFILE });
      queue.on('idle', () => this.#queues.delete(delivery.profileId));
      this.#queues.set(delivery.profileId, queue);
    }
    queue
      .add(() => this.#attempt(delivery))
      .catch((error: unknown) => {
        this.#logUnrecorded(delivery, error);
        setTimeout(() => this.#schedule(delivery), RETRY_WRITE_MS).unref();
      });
  }

  async #attempt({ seq, accountId, profileId, scanId }: Queued): Promise<void> {
    const { store, history, log } = this.#parts;
    const claim =
      "UPDATE webhook_deliveries SET status = 'sending' WHERE seq = ? AND scan_id = ? AND status = 'queued'";
    if ((await store.write(() => store.run(claim, seq, scanId))).changes === 0) return;
    const result = history.find(accountId, scanId)?.result;
    const outcome = result
      ? await this.#send(profileId, webhookBody(result), result.requestId)
      : notSent('The scan has been deleted.');
    if (outcome.error) log.warn({ requestId: result?.requestId, profileId, reason: outcome.error }, 'a webhook failed');
    await this.#record({ seq, scanId }, outcome);
  }

  async #record({ seq, scanId }: Pick<Queued, 'seq' | 'scanId'>, outcome: Outcome): Promise<void> {
    const { store } = this.#parts;
    const sql = `UPDATE webhook_deliveries SET status = @status, http_status = @httpStatus, error = @error,
                 duration_ms = @durationMs WHERE seq = @seq AND scan_id = @scanId`;
    const write = (): Promise<unknown> => store.write(() => store.run(sql, { ...outcome, seq, scanId }));
    await outlastStorageFaults(write, () => !this.#isStopped);
  }

  #logUnrecorded({ scanId }: Queued, error: unknown): void {
    this.#parts.log.error({ scanId, reason: messageOf(error) }, 'a webhook could not be recorded');
  }

  async #send(profileId: string, body: Buffer, requestId: string): Promise<Outcome> {
    const { profiles, outbound, clock } = this.#parts;
    const webhook = profiles.webhookOf(profileId);
    if (!webhook) return notSent('The webhook was removed from the profile.');
    const startedAt = clock();
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const ended = (httpStatus: number | null, error: string | null): Outcome => {
      return { status: error ? 'failed' : 'delivered', httpStatus, error, durationMs: clock() - startedAt };
    };
    try {
      const headers = webhookHeaders(webhook, body, requestId);
      const response = await outbound.send({
        url: webhook.url,
        method: 'POST',
        headers,
        body,
        signal,
        keepMethod: true,
      });
      const { statusCode } = response;
      await response.body.dump().catch(() => {});
      return ended(statusCode, statusCode >= 200 && statusCode < 300 ? null : `The receiver answered ${statusCode}.`);
    } catch (error) {
      return ended(
        null,
        signal.aborted ? `No answer within ${TIMEOUT_MS / SECOND_MS} s.` : messageOf(error) || String(codeOf(error)),
      );
    }
  }
}
