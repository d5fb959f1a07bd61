// Queues whose runs go one at a time, oldest first: a forwarding subscription's, and runs that were retried together.
// They live on disk alone, so an outage may fill one far beyond an account's queue.
import type { Account } from '../../accounts/principal.js';
import { messageOf, Refusal } from '../../base/errors.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';
import type { Admission } from '../admission.js';
import { Suspended } from '../outcomes.js';
import type { RunRecord } from '../run-records.js';
import { Stop } from '../stop.js';
import type { EngineParts } from './parts.js';
import { failuresBeforeProbe } from './retries.js';
import type { Run } from './run.js';

const FAULT_RETRY_MS = 5 * SECOND_MS;
/** Probes take turns among this many of the next runs, since several messages in a row may be bad. */
const PROBED_RUNS = 20;
const EXPIRY_SLICE = 200;

const WAITING = 'runs INDEXED BY runs_ordered WHERE queue = ? AND finished_at IS NULL';
const EXPIRED = 'The time for retries ran out while it waited behind an earlier run.';

export interface OrderedQueueParts extends EngineParts {
  readonly admission: Admission;
  /** Resolves once the run has left memory. */
  execute(record: RunRecord, account: Account): Promise<Run>;
}

export class OrderedQueues {
  readonly #parts: OrderedQueueParts;
  /** The queues that are being worked off, each with what ends its wait. */
  readonly #waits = new Map<string, Stop>();
  #isStopped = false;

  constructor(parts: OrderedQueueParts) {
    this.#parts = parts;
  }

  /** For a queue that has gained a run. */
  start(queue: string): void {
    if (!this.#waits.has(queue)) void this.#workOff(queue);
  }

  /** For a queue whose first run may have changed. */
  wake(queue: string): void {
    this.#waits.get(queue)?.stop(new Suspended());
    this.start(queue);
  }

  resume(): void {
    const sql =
      'SELECT DISTINCT queue FROM runs INDEXED BY runs_ordered WHERE queue IS NOT NULL AND finished_at IS NULL';
    for (const { queue } of this.#parts.store.all<{ queue: string }>(sql)) this.start(queue);
  }

  stop(): void {
    this.#isStopped = true;
    for (const queue of this.#waits.keys()) this.wake(queue);
  }

  async #workOff(queue: string): Promise<void> {
    const { timers, clock, log } = this.#parts;
    while (!this.#isStopped) {
      const wait = new Stop();
      this.#waits.set(queue, wait);
      let dueAt: number;
      try {
        const first = this.#runAt(queue, 0);
        if (!first) break;
        dueAt = await this.#advance(queue, first);
      } catch (error) {
        if (!this.#isStopped) log.error({ queue, reason: messageOf(error) }, 'a run will be taken up again');
        dueAt = clock() + FAULT_RETRY_MS;
      }
      await timers.sleepUntil(dueAt, wait).catch(() => {});
    }
    this.#waits.delete(queue);
  }

  /** Resolves to when the queue is to be looked at again. */
  async #advance(queue: string, first: RunRecord): Promise<number> {
    if (first.retryAt !== null && first.retryAt > this.#parts.clock()) return first.retryAt;
    const run = await this.#execute(queue, first);
    if (typeof run === 'number') return run;
    const error = run.outage?.error;
    if (error && first.status === 'failed') await this.#expireOverdue(queue);
    if (first.status !== 'queued') return 0;
    const probes = first.retries - failuresBeforeProbe(error);
    if (probes >= 0) await this.#probe(queue, first, probes);
    return 0;
  }

  /** Tries a later run. If that gets past the node at which `first` fails, `first` has one last try. */
  async #probe(queue: string, first: RunRecord, earlierProbes: number): Promise<void> {
    const { store, records } = this.#parts;
    const later = this.#runAt(queue, 1 + (earlierProbes % PROBED_RUNS)) ?? this.#runAt(queue, 1);
    if (!later) return;
    await this.#execute(queue, later);
    const sql = `SELECT 1 FROM run_steps WHERE run_id = ? AND status = 'succeeded' AND node_id IN
                 (SELECT node_id FROM run_steps WHERE run_id = ? AND status = 'failed' AND finish_order IS NULL)`;
    const current = store.get(sql, later.id, first.id) ? records.find(first.id) : undefined;
    if (current?.status === 'queued') await this.#execute(queue, { ...current, retryForMs: null });
  }

  /** Resolves to the run, or to the time at which it may be able to start. */
  async #execute(queue: string, record: RunRecord): Promise<Run | number> {
    const { store, accounts, catalogue, admission, alerts, live, clock } = this.#parts;
    const account = accounts.find(record.accountId);
    if (!account || this.#isStopped || !live.hasRoom(account.id)) return clock() + SECOND_MS;
    const workflow =
      record.startedAt === null && record.retryForMs !== null && catalogue.head(account.id, record.workflowId);
    if (workflow) {
      try {
        admission.charge(account, workflow, record.trigger);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const message = `Runs of the workflow "${workflow.name}" have to wait. ${error.message}`;
        await store.write(() => alerts.raise(account.id, error.code, message, workflow.id));
        await this.#expireOverdue(queue);
        return clock() + (error.retryAfterSeconds ? error.retryAfterSeconds * SECOND_MS : MINUTE_MS);
      }
      // A workflow that is mended during an outage must serve the backlog too.
      record.version = workflow.version;
    }
    const run = await this.#parts.execute(record, account);
    if (run.writeFailure) throw run.writeFailure.error;
    return run;
  }

  /** Without this, a receiver that stays down would cost each run a timeout, and the queue would never get shorter. */
  async #expireOverdue(queue: string): Promise<void> {
    const { store, records, alerts, clock } = this.#parts;
    const sql = `SELECT id, account_id AS accountId, workflow_id AS workflowId, trigger, retries,
                 queued_at + retry_for_ms <= ? AS isOverdue FROM ${WAITING} ORDER BY seq LIMIT ${EXPIRY_SLICE}`;
    const expireSlice = (): number => {
      const overdue = store.all<RunRecord & { isOverdue: number }>(sql, clock(), queue).filter((run) => run.isOverdue);
      for (const run of overdue) {
        records.end(run.id, 'expired', EXPIRED, clock());
        alerts.report({ ...run, status: 'expired', error: EXPIRED });
      }
      return overdue.length;
    };
    while ((await store.write(expireSlice)) === EXPIRY_SLICE);
  }

  #runAt(queue: string, position: number): RunRecord | undefined {
    const { store, records } = this.#parts;
    const row = store.get<{ id: string }>(`SELECT id FROM ${WAITING} ORDER BY seq LIMIT 1 OFFSET ?`, queue, position);
    return row && records.find(row.id);
  }
}
