// Queues runs in the `runs` table, and starts them when there is room.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../../accounts/principal.js';
import { codeOf, messageOf, type Refusal } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import type { Admission } from '../admission.js';
import { MAX_QUEUED, MAX_QUEUED_PER_ACCOUNT, QUEUE_TTL_MS } from '../limits.js';
import { Suspended } from '../outcomes.js';
import { queueFull } from '../refusals.js';
import { isOver, type RunRecord } from '../run-records.js';
import { Stop } from '../stop.js';
import { OrderedQueues } from './ordered-queues.js';
import { STEP_UNITS } from './pacer.js';
import type { EngineParts } from './parts.js';
import { Run } from './run.js';
import { runGraph } from './run-graph.js';

const WRITE_RETRY_MS = 5 * SECOND_MS;
/** How long steps that are at work get to finish at shutdown, so that they need not repeat. */
const SHUTDOWN_GRACE_MS = 3 * SECOND_MS;

export const EXPIRED = 'The run waited for an hour, and was not started.';

export class Scheduler {
  readonly ordered: OrderedQueues;
  readonly #parts: EngineParts;
  readonly #onDrained: (accountId: string) => void;
  /** By account, the ids of stored runs that wait to be taken up, oldest first. */
  readonly #backlogs = new Map<string, Set<string>>();
  readonly #draining = new Set<string>();
  readonly #executions = new Set<Promise<void>>();
  readonly #waiters = new Map<string, Set<() => void>>();
  readonly #shutdown = new Stop();
  #areWaitsEnded = false;

  /** `onDrained` is told when all of an account's queued runs have been started. */
  constructor(parts: EngineParts, admission: Admission, onDrained: (accountId: string) => void) {
    this.#parts = parts;
    this.#onDrained = onDrained;
    const execute = async (record: RunRecord, account: Account): Promise<Run> => {
      const run = this.#start(record, account, true);
      await run.ended;
      return run;
    };
    this.ordered = new OrderedQueues({ ...parts, admission, execute });
  }

  /** Starts the run at once, or else queues it. Resolves once it is on disk; rejects with a 503 if there is no room. */
  submit(record: RunRecord, account: Account): Promise<void> {
    const { store, slots, live } = this.#parts;
    if (!this.#backlogs.has(account.id) && slots.isFree(account.id) && live.hasRoom(account.id)) {
      return this.#start(record, account, false).journal.flush();
    }
    return store.write(() => {
      this.assertRoom(account.id);
      this.enqueue(record);
    });
  }

  /** Why that many more runs cannot be queued, if they cannot. */
  lackOfRoom(accountId: string, count = 1): Refusal | undefined {
    const { store } = this.#parts;
    const sql = "SELECT count(*) FROM runs INDEXED BY runs_queued WHERE status = 'queued' AND queue IS NULL";
    if (store.count(`${sql} AND account_id = ?`, accountId) + count > MAX_QUEUED_PER_ACCOUNT) {
      return queueFull(`The account's queue is full: it holds at most ${MAX_QUEUED_PER_ACCOUNT} runs.`);
    }
    if (store.count(sql) + count <= MAX_QUEUED) return undefined;
    return queueFull(`The server's queue is full: it holds at most ${MAX_QUEUED} runs.`);
  }

  assertRoom(accountId: string): void {
    const refusal = this.lackOfRoom(accountId);
    if (refusal) throw refusal;
  }

  /** Inside a write, once the room has been checked. */
  enqueue(record: RunRecord): void {
    const { store, records, usage } = this.#parts;
    records.insert(record);
    usage.save(record.accountId);
    const { queue } = record;
    store.afterCommit(() => (queue === null ? this.takeUp(record.accountId, record.id) : this.ordered.start(queue)));
  }

  /** Has a stored run started when its turn comes. */
  takeUp(accountId: string, runId: string): void {
    this.#backlogs.set(accountId, (this.#backlogs.get(accountId) ?? new Set<string>()).add(runId));
    void this.#drain(accountId);
  }

  /** Resolves once the run has ended on disk, or the server is stopping. The run must not have ended yet. */
  waitFor(runId: string): { readonly ended: Promise<void>; cancel(): void } {
    if (this.#areWaitsEnded) return { ended: Promise.resolve(), cancel: () => {} };
    const waiters = this.#waiters.get(runId) ?? new Set();
    this.#waiters.set(runId, waiters);
    let wake: () => void;
    const ended = new Promise<void>((resolve) => {
      wake = resolve;
      waiters.add(wake);
    });
    const cancel = (): void => {
      waiters.delete(wake);
      if (waiters.size === 0 && this.#waiters.get(runId) === waiters) this.#waiters.delete(runId);
      wake();
    };
    return { ended, cancel };
  }

  /** Tells those who wait that a run has ended on disk. */
  announceEnd(accountId: string, runId: string): void {
    this.#backlogs.get(accountId)?.delete(runId);
    for (const wake of this.#waiters.get(runId) ?? []) wake();
    this.#waiters.delete(runId);
  }

  /** Runs that were under way go first. Sub-flows are taken up by their callers. */
  resume(): void {
    for (const status of ['running', 'queued']) {
      const sql = `SELECT id, account_id AS accountId FROM runs INDEXED BY runs_${status}
                   WHERE status = '${status}' AND parent_id IS NULL AND queue IS NULL ORDER BY seq`;
      for (const run of this.#parts.store.all<RunRecord>(sql)) this.takeUp(run.accountId, run.id);
    }
    this.ordered.resume();
  }

  async expire(): Promise<void> {
    const { store, records, alerts, clock, live } = this.#parts;
    const overdue = (): RunRecord[] => {
      const sql = `SELECT id, account_id AS accountId, workflow_id AS workflowId, trigger FROM runs INDEXED BY runs_queued
                   WHERE status = 'queued' AND queue IS NULL AND queued_at < ?`;
      return store.all<RunRecord>(sql, clock() - QUEUE_TTL_MS).filter(({ id }) => !live.get(id));
    };
    if (overdue().length === 0) return;
    await store.write(() => {
      for (const run of overdue()) {
        records.end(run.id, 'expired', EXPIRED, clock());
        alerts.report({ ...run, status: 'expired', error: EXPIRED });
        store.afterCommit(() => this.announceEnd(run.accountId, run.id));
      }
    });
  }

  /** Lets requests that wait for a run answer now, so that they do not hold up a shutdown. */
  endWaits(): void {
    this.#areWaitsEnded = true;
    for (const waiters of this.#waiters.values()) for (const wake of waiters) wake();
  }

  async stop(): Promise<void> {
    const { slots, live, sandbox } = this.#parts;
    this.#shutdown.stop(new Suspended());
    this.ordered.stop();
    await Promise.race([slots.close(), sleep(SHUTDOWN_GRACE_MS, undefined, { ref: false })]);
    for (const run of live.all()) run.stop.stop(new Suspended());
    await Promise.all(this.#executions);
    await sandbox.close();
  }

  /** It queues for a slot like a step, so that an account's waiting runs and its running ones take turns. */
  async #drain(accountId: string): Promise<void> {
    const { slots, live, pacer, log } = this.#parts;
    const backlog = this.#backlogs.get(accountId);
    if (!backlog || this.#draining.has(accountId)) return;
    this.#draining.add(accountId);
    try {
      while (backlog.size > 0 && live.hasRoom(accountId)) {
        await pacer.spend(accountId, STEP_UNITS);
        await slots.acquire(accountId, this.#shutdown);
        try {
          const [runId] = backlog;
          if (runId !== undefined && backlog.delete(runId)) this.#startStored(accountId, runId);
        } finally {
          slots.release(accountId);
        }
      }
    } catch (error) {
      if (!this.#shutdown.reason) log.error({ accountId, reason: messageOf(error) }, 'a run could not be started');
    }
    this.#draining.delete(accountId);
    if (backlog.size > 0) return;
    this.#backlogs.delete(accountId);
    this.#onDrained(accountId);
  }

  #startStored(accountId: string, runId: string): void {
    const { records, accounts, live, clock } = this.#parts;
    const record = records.find(runId);
    const account = accounts.find(accountId);
    if (!record || !account) {
      this.announceEnd(accountId, runId);
      return;
    }
    if (isOver(record.status) || live.get(runId) || this.#shutdown.reason) return;
    // `expire` ends these.
    if (record.status === 'queued' && record.queuedAt < clock() - QUEUE_TTL_MS) return;
    this.#start(record, account, true);
  }

  #start(record: RunRecord, account: Account, isStored: boolean): Run {
    const run = new Run(this.#parts, runGraph, record, account, isStored);
    const execution = run.execute().then(() => {
      this.#executions.delete(execution);
      if (run.writeFailure) this.#recover(record, run.writeFailure.error);
      else if (isOver(record.status)) this.announceEnd(account.id, record.id);
      for (const accountId of this.#backlogs.keys()) void this.#drain(accountId);
    });
    this.#executions.add(execution);
    return run;
  }

  /** A run that could not be written goes on from what is on disk, as after a crash. */
  #recover({ id: runId, accountId, queue }: RunRecord, error: unknown): void {
    if (this.#shutdown.reason || queue !== null) return;
    if (codeOf(error) === 'SQLITE_CONSTRAINT_FOREIGNKEY') {
      // Its account was deleted.
      this.announceEnd(accountId, runId);
      return;
    }
    this.#parts.log.error(
      { runId, reason: messageOf(error) },
      'a run could not be written, and will be taken up again',
    );
    setTimeout(() => this.takeUp(accountId, runId), WRITE_RETRY_MS).unref();
  }
}
