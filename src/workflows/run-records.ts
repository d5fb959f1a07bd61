// Runs and steps as they are stored, and the statements that the engine writes them with.

import { randomUUID } from 'node:crypto';
import type { Tally } from '../base/tally.js';
import type { Store } from '../store/store.js';
import { MAX_NOTICES } from './limits.js';

export const RUN_STATUSES = ['queued', 'running', 'succeeded', 'failed', 'cancelled', 'expired'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];
export const STEP_STATUSES = ['running', 'succeeded', 'failed', 'cancelled'] as const;

export const DEVICE_TRIGGERS = [
  'message',
  'state_changed',
  'validation_failed',
  'entity_offline',
  'entity_online',
  'alarm_raised',
  'alarm_cleared',
] as const;
export const TRIGGERS = ['http', ...DEVICE_TRIGGERS, 'scan', 'schedule', 'flow.call'] as const;
export type Trigger = (typeof TRIGGERS)[number];

export const isOver = (status: RunStatus): boolean => status !== 'queued' && status !== 'running';

export interface RunRecord {
  readonly id: string;
  readonly accountId: string;
  readonly workflowId: string;
  readonly trigger: Trigger;
  /** Of a sub-flow: the run that called it, and the one at the top. */
  readonly parentId: string | null;
  readonly rootId: string | null;
  /** A JSON list of the workflows whose runs led to this one. */
  readonly chain: string;
  readonly createdAt: number;
  readonly queuedAt: number;
  readonly input: string;
  /** The ordered queue that it waits in, in place of its account's: a subscription's id or a workflow's. */
  readonly queue: string | null;
  /** How long after `queuedAt` a failure that may pass queues it again. */
  retryForMs: number | null;
  retryAt: number | null;
  retries: number;
  version: number;
  status: RunStatus;
  error: string | null;
  startedAt: number | null;
  /** When this process took the run up, and how much of its timeout was left then. */
  resumedAt: number | null;
  timeLeftMs: number | null;
  finishedAt: number | null;
  output: string | null;
}

export interface StepRecord {
  /** Counts a run's steps in the order that they began, from 1. */
  readonly seq: number;
  /** The loop iteration that it belongs to; empty outside loops. */
  readonly scope: string;
  readonly nodeId: string;
  readonly type: string;
  readonly execution: number;
  readonly startedAt: number;
  status: (typeof STEP_STATUSES)[number];
  attempts: number;
  finishedAt: number | null;
  /** Set once the run has gone on from this step. A step without it is done again when the run resumes. */
  finishOrder: number | null;
  error: string | null;
  /** JSON that an unfinished step keeps for the case that it is done again. */
  memo: string | null;
  /** JSON, for people: its fields as they were filled in, or the data that its code read. */
  input: string | null;
  output: string | null;
}

export type NewRun = Pick<RunRecord, 'accountId' | 'workflowId' | 'version' | 'trigger' | 'input'> &
  Partial<
    Pick<RunRecord, 'parentId' | 'rootId' | 'chain' | 'status' | 'error' | 'finishedAt' | 'queue' | 'retryForMs'>
  >;

/** The start of the ids that are made at `time`. Ids are version 7 UUIDs, so their index grows at its end. */
export function idPrefixAt(time: number): string {
  const digits = Math.max(0, time).toString(16).padStart(12, '0');
  return `${digits.slice(0, 8)}-${digits.slice(8)}`;
}

export function runRecordOf(run: NewRun, now: number): RunRecord {
  return {
    id: `${idPrefixAt(now)}-7${randomUUID().slice(15)}`,
    accountId: run.accountId,
    workflowId: run.workflowId,
    version: run.version,
    trigger: run.trigger,
    parentId: run.parentId ?? null,
    rootId: run.rootId ?? null,
    chain: run.chain ?? '[]',
    createdAt: now,
    queuedAt: now,
    input: run.input,
    queue: run.queue ?? null,
    retryForMs: run.retryForMs ?? null,
    retryAt: null,
    retries: 0,
    status: run.status ?? 'queued',
    error: run.error ?? null,
    startedAt: null,
    resumedAt: null,
    timeLeftMs: null,
    finishedAt: run.finishedAt ?? null,
    output: null,
  };
}

const SELECT_RUN = `SELECT id, account_id AS accountId, workflow_id AS workflowId, version, trigger,
  parent_id AS parentId, root_id AS rootId, chain, status, error, created_at AS createdAt, queued_at AS queuedAt,
  started_at AS startedAt, resumed_at AS resumedAt, time_left_ms AS timeLeftMs, finished_at AS finishedAt, input, output,
  queue, retry_for_ms AS retryForMs, retry_at AS retryAt, retries FROM runs WHERE id = ?`;

export const STEP_COLUMNS = `seq, scope, node_id AS nodeId, type, execution, status, attempts, started_at AS startedAt,
  finished_at AS finishedAt, error, input, output`;

/** The methods that change something are called inside a write. */
export class RunRecords {
  readonly #store: Store;
  readonly #metrics: Tally;

  constructor(store: Store, metrics: Tally) {
    this.#store = store;
    this.#metrics = metrics;
  }

  find(id: string): RunRecord | undefined {
    return this.#store.get<RunRecord>(SELECT_RUN, id);
  }

  stepsOf(runId: string): StepRecord[] {
    const sql = `SELECT ${STEP_COLUMNS}, finish_order AS finishOrder, memo FROM run_steps WHERE run_id = ? ORDER BY seq`;
    return this.#store.all<StepRecord>(sql, runId);
  }

  countStepsOfSubFlows(rootId: string): number {
    const sql = 'SELECT sum((SELECT max(seq) FROM run_steps WHERE run_id = runs.id)) FROM runs WHERE root_id = ?';
    return this.#store.count(sql, rootId);
  }

  /** The workflows that led to a run, and its own. */
  chainThrough(accountId: string, runId: string): string[] {
    const sql = 'SELECT chain, workflow_id AS workflowId FROM runs WHERE id = ? AND account_id = ?';
    const run = this.#store.get<Pick<RunRecord, 'chain' | 'workflowId'>>(sql, runId, accountId);
    return run ? [...(JSON.parse(run.chain) as string[]), run.workflowId] : [];
  }

  insert(run: RunRecord): void {
    this.#store.run(
      'INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[run.id, run.accountId, run.workflowId, run.version, run.trigger, run.parentId, run.rootId, run.chain],
      ...[run.status, run.error, run.createdAt, run.queuedAt, run.startedAt, run.resumedAt, run.timeLeftMs],
      ...[run.finishedAt, run.input, run.output, run.queue, run.retryForMs, run.retryAt, run.retries],
    );
    this.#countIfOver(run.status);
  }

  update(run: RunRecord): void {
    this.#store.run(
      `UPDATE runs SET status = ?, error = ?, started_at = ?, resumed_at = ?, time_left_ms = ?, finished_at = ?,
       output = ?, version = ?, retry_at = ?, retries = ? WHERE id = ?`,
      ...[run.status, run.error, run.startedAt, run.resumedAt, run.timeLeftMs, run.finishedAt, run.output],
      ...[run.version, run.retryAt, run.retries, run.id],
    );
    this.#countIfOver(run.status);
  }

  /** Ends a run that is not in memory. */
  end(runId: string, status: 'expired' | 'cancelled', error: string, now: number): void {
    const sql = 'UPDATE runs SET status = ?, error = ?, finished_at = ?, retry_at = NULL WHERE id = ?';
    this.#store.run(sql, status, error, now, runId);
    this.closeLeftovers(runId, now);
    this.#countIfOver(status);
  }

  saveStep(runId: string, step: StepRecord): void {
    this.#store.run(
      'INSERT OR REPLACE INTO run_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[runId, step.seq, step.scope, step.nodeId, step.type, step.execution, step.status, step.attempts],
      ...[step.startedAt, step.finishedAt, step.finishOrder, step.error, step.memo, step.output, step.input],
    );
  }

  addNotice(runId: string, text: string): void {
    if (this.#store.count('SELECT count(*) FROM run_notices WHERE run_id = ?', runId) >= MAX_NOTICES) return;
    this.#store.run('INSERT OR IGNORE INTO run_notices SELECT id, ? FROM runs WHERE id = ?', text, runId);
  }

  /** Closes the steps and sub-flows of an ended run that a restart or a failed write left open. */
  closeLeftovers(runId: string, now: number): void {
    this.#store.run(
      `UPDATE run_steps SET status = 'cancelled', finished_at = @now WHERE status = 'running'
       AND run_id IN (SELECT @runId UNION ALL SELECT id FROM runs WHERE root_id = @runId AND status = 'running')`,
      { runId, now },
    );
    const sql = "UPDATE runs SET status = 'cancelled', finished_at = ? WHERE root_id = ? AND status = 'running'";
    this.#countIfOver('cancelled', this.#store.run(sql, now, runId).changes);
  }

  /** Queues an ended run again. Its finished steps stand; the others get fresh attempts and fresh sub-flows. */
  reopen(runId: string, queue: string | null, now: number): void {
    this.#store.run(
      `UPDATE runs SET status = 'queued', queued_at = ?, error = NULL, time_left_ms = NULL, finished_at = NULL,
       queue = ?, retry_at = NULL, retries = 0 WHERE id = ?`,
      ...[now, queue, runId],
    );
    this.#store.run(
      `UPDATE run_steps SET attempts = 0, memo = iif(type = 'flow.call', NULL, memo)
       WHERE run_id = ? AND finish_order IS NULL`,
      runId,
    );
  }

  /** Gives a run's unfinished steps fresh attempts. Its unfinished sub-flows will go on where they stopped too. */
  reopenSteps(runId: string): void {
    const family = `WITH RECURSIVE family (id) AS (SELECT @runId UNION SELECT memo ->> '$' FROM family
      JOIN run_steps ON run_id = family.id WHERE type = 'flow.call' AND finish_order IS NULL AND memo IS NOT NULL)`;
    this.#store.run(`${family} UPDATE run_steps SET attempts = 0 WHERE run_id IN family AND finish_order IS NULL`, {
      runId,
    });
    this.#store.run(
      `${family} UPDATE runs SET status = 'running', error = NULL, time_left_ms = NULL, finished_at = NULL
       WHERE id IN family AND id != @runId AND status != 'succeeded'`,
      { runId },
    );
  }

  #countIfOver(status: RunStatus, count = 1): void {
    if (isOver(status)) this.#store.afterCommit(() => this.#metrics.runsEnded(status, count));
  }
}
