// Delivers each scan's webhook from the queue. One that the receiver cannot have taken is tried again; one that it may
// have taken is not, unless the profile asks for that.
import { hash, randomUUID } from 'node:crypto';
import type { Clock } from '../base/clock.js';
import { messageOf, notFound } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../base/units.js';
import type { Page, PageQuery } from '../base/validation.js';
import type { OutboundClient } from '../outbound/client.js';
import { outlastStorageFaults } from '../store/storage-faults.js';
import type { Store } from '../store/store.js';
import { failedExamination } from './examiner.js';
import type { History, ScanTicket } from './history.js';
import type { WebhookInput } from './profile-schema.js';
import type { Profiles } from './profiles.js';
import { resultOf } from './result.js';
import type { ScanResult } from './result-schema.js';
import { type Delivery, type Waiting, WebhookQueue } from './webhook-queue.js';
import { type Attempt, postWebhook, webhookBody } from './webhook-request.js';

const CONCURRENCY_PER_PROFILE = 8;
const FIRST_BACKOFF_MS = SECOND_MS;
const MAX_BACKOFF_MS = MINUTE_MS;
const MAX_RETRY_AFTER_MS = 5 * MINUTE_MS;
const RETRY_FOR_MS = DAY_MS;
/** After this many failures in a row a receiver counts as down, and gets one attempt a second however many wait. */
const FAILURES_WHEN_DOWN = 8;

export const LOSS_REASONS = ['failed', 'expired', 'queue_full'] as const;

export interface LostWebhook extends Pick<Waiting, 'accountId' | 'profileId' | 'scanId'> {
  readonly reason: (typeof LOSS_REASONS)[number];
  readonly error: string;
}

export interface WebhooksParts {
  readonly store: Store;
  readonly profiles: Profiles;
  readonly history: History;
  readonly outbound: OutboundClient;
  readonly clock: Clock;
  readonly log: Logger;
  /** Deliveries that may wait for one profile. */
  readonly limit: number;
}

/** What is in memory for a profile with waiting deliveries. Each has its own, so that a slow one delays no other. */
interface Receiver {
  readonly inFlight: Map<number, Promise<void>>;
  failuresInRow: number;
  pausedUntil: number;
  timer?: NodeJS.Timeout;
}

const CUT_OFF: Attempt = {
  httpStatus: null,
  error: 'The server ended during the attempt; it may or may not have arrived.',
  durationMs: null,
  mayHaveArrived: true,
};

const retryAfterOf = ({ retryAfterMs = 0 }: Attempt): number => Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);

export class Webhooks {
  readonly #parts: WebhooksParts;
  readonly #queue: WebhookQueue;
  readonly #receivers = new Map<string, Receiver>();
  #listener: ((lost: LostWebhook) => void) | undefined;
  #isStopped = false;

  constructor(parts: WebhooksParts) {
    this.#parts = parts;
    this.#queue = new WebhookQueue(parts.store, parts.clock);
  }

  /** `listener` runs inside the write. */
  onLoss(listener: (lost: LostWebhook) => void): void {
    this.#listener = listener;
  }

  resume(): void {
    // The start does not wait for these writes, since the disk may be full.
    for (const delivery of this.#queue.beingSent()) this.#run(delivery, () => this.#record(delivery, CUT_OFF));
    for (const profileId of this.#queue.busyProfiles()) this.#sendDue(profileId);
  }

  /** Inside the write that records the scan. */
  enqueue({ profileId, scanId, requestId }: ScanTicket, { safetyScore }: ScanResult): void {
    const { store, limit } = this.#parts;
    const isAllow = (safetyScore.actionIfEnforced ?? safetyScore.recommendedAction) === 'Allow';
    if (!this.#queue.add({ profileId, scanId, requestId, isAllow })) return;
    const dropped = this.#queue.lengthOf(profileId) > limit && this.#queue.leastNeeded(profileId);
    if (dropped) this.#lose(dropped, 'queue_full', `${limit} deliveries were already waiting for this receiver.`);
    store.afterCommit(() => this.#wake(profileId, 0));
  }

  /** Sends a made-up result, marked `test`, once, and waits for the receiver. */
  async sendTest(profileId: string, requestId: string, changes?: WebhookInput): Promise<Delivery> {
    const { store, profiles, clock } = this.#parts;
    const webhook = profiles.webhookToTest(profileId, changes);
    const examination = failedExamination({ sha256: hash('sha256', ''), size: 0 }, 'This is a test delivery.');
    const identity = { scanId: randomUUID(), requestId, startedAt: clock(), endedAt: clock() };
    const result = resultOf(examination, { name: 'webhook-test', scanType: 'file' }, {}, identity);
    const attempt = await postWebhook(this.#parts, webhook, webhookBody(result, { test: true }), requestId);
    return store.write(() => {
      const delivery = this.#queue.add({ profileId, scanId: null, requestId, isAllow: true });
      if (!delivery) throw notFound('Profile');
      this.#queue.noteAttempt(delivery, attempt);
      this.#queue.finish(delivery, attempt.error ? 'failed' : 'delivered', attempt.error);
      return this.#queue.get(delivery);
    });
  }

  list(profileId: string, query: PageQuery): Promise<Page<Delivery>> {
    return this.#queue.list(profileId, query);
  }

  /** Lets attempts in flight end. What is still queued is sent after the next start. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([...this.#receivers.values()].flatMap(({ inFlight }) => [...inFlight.values()]));
  }

  #receiverOf(profileId: string): Receiver {
    const receiver = this.#receivers.get(profileId) ?? { inFlight: new Map(), failuresInRow: 0, pausedUntil: 0 };
    this.#receivers.set(profileId, receiver);
    return receiver;
  }

  /** At the latest in a second, since the clock may be set meanwhile. */
  #wake(profileId: string, afterMs: number): void {
    const receiver = this.#receiverOf(profileId);
    clearTimeout(receiver.timer);
    if (afterMs === 0) queueMicrotask(() => this.#sendDue(profileId));
    else receiver.timer = setTimeout(() => this.#sendDue(profileId), Math.min(afterMs, SECOND_MS)).unref();
  }

  /** A time further off than any wait was chosen before the clock was set back. */
  #msUntil(time: number): number {
    const ms = time - this.#parts.clock();
    return ms > MAX_RETRY_AFTER_MS ? 0 : Math.max(0, ms);
  }

  #sendDue(profileId: string): void {
    if (this.#isStopped) return;
    const { inFlight, failuresInRow, pausedUntil } = this.#receiverOf(profileId);
    const concurrency = failuresInRow < FAILURES_WHEN_DOWN ? CONCURRENCY_PER_PROFILE : 1;
    if (inFlight.size >= concurrency) return;
    const waiting = this.#queue.next(profileId, concurrency).filter(({ seq }) => !inFlight.has(seq));
    for (const delivery of waiting.slice(0, concurrency - inFlight.size)) {
      const waitMs = Math.max(this.#msUntil(pausedUntil), this.#msUntil(delivery.nextAttemptAt));
      if (waitMs > 0) {
        this.#wake(profileId, waitMs);
        return;
      }
      this.#run(delivery, () => this.#attempt(delivery));
    }
    if (inFlight.size === 0) this.#receivers.delete(profileId);
  }

  #run({ seq, profileId, scanId }: Waiting, work: () => Promise<void>): void {
    const { clock, log } = this.#parts;
    const receiver = this.#receiverOf(profileId);
    const running = work().catch((error: unknown) => {
      log.error({ scanId, reason: messageOf(error) }, 'a webhook could not be recorded');
      receiver.pausedUntil = clock() + FIRST_BACKOFF_MS;
    });
    const after = (): void => {
      receiver.inFlight.delete(seq);
      this.#wake(profileId, 0);
    };
    receiver.inFlight.set(seq, running.then(after));
  }

  async #attempt(delivery: Waiting): Promise<void> {
    const { store, history, profiles, log } = this.#parts;
    const { accountId, profileId, scanId } = delivery;
    const webhook = profiles.webhookOf(profileId);
    if (!webhook)
      return this.#write(() => this.#queue.finish(delivery, 'dropped', 'The webhook was removed from the profile.'));
    const result = history.find(accountId, scanId)?.result;
    if (!result) return this.#write(() => this.#lose(delivery, 'expired', 'The scan has been deleted.'));

    // Only once there is a connection, so that a crash while the receiver is down loses nothing.
    let marking: Promise<boolean> | undefined;
    const beforeSending = async (): Promise<void> => {
      marking ??= store.write(() => this.#queue.markSending(delivery));
      if (!(await marking)) throw new Error('It is no longer queued.');
    };
    const attempt = await postWebhook(this.#parts, webhook, webhookBody(result), result.requestId, beforeSending);
    await marking?.catch(() => {});
    if (attempt.error && delivery.attempts === 0)
      log.warn({ requestId: result.requestId, profileId, reason: attempt.error }, 'a webhook failed');
    await this.#record(delivery, attempt);
  }

  async #record(delivery: Waiting, attempt: Attempt): Promise<void> {
    const { profiles, clock } = this.#parts;
    const { error, mayHaveArrived } = attempt;
    const isRetried = error !== null && (!mayHaveArrived || profiles.webhookOf(delivery.profileId)?.retryFailures);
    const receiver = this.#receiverOf(delivery.profileId);
    receiver.failuresInRow = isRetried ? receiver.failuresInRow + 1 : 0;
    const pauseMs = Math.max(receiver.failuresInRow < FAILURES_WHEN_DOWN ? 0 : FIRST_BACKOFF_MS, retryAfterOf(attempt));
    if (pauseMs > this.#msUntil(receiver.pausedUntil)) receiver.pausedUntil = clock() + pauseMs;

    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** delivery.attempts, MAX_BACKOFF_MS);
    await this.#write(() => {
      if (!this.#queue.noteAttempt(delivery, attempt, clock() + Math.max(backoffMs, retryAfterOf(attempt)))) return;
      if (error === null) this.#queue.finish(delivery, 'delivered', null);
      else if (!isRetried) this.#lose(delivery, 'failed', error);
      else if (clock() - delivery.createdAt >= RETRY_FOR_MS)
        this.#lose(delivery, 'expired', `Given up after a day. ${error}`);
    });
  }

  #lose(delivery: Waiting, reason: LostWebhook['reason'], error: string): void {
    const { accountId, profileId, scanId } = delivery;
    if (this.#queue.finish(delivery, reason === 'failed' ? 'failed' : 'dropped', error))
      this.#listener?.({ accountId, profileId, scanId, reason, error });
  }

  async #write(work: () => unknown): Promise<void> {
    await outlastStorageFaults(
      () => this.#parts.store.write(work),
      () => !this.#isStopped,
    );
  }
}
