// What people do to runs: start, cancel and retry them.
import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import type { Account, Principal } from '../accounts/principal.js';
import { conflict, notFound, unavailable } from '../base/errors.js';
import { whereClause } from '../store/queries.js';
import type { Admission } from './admission.js';
import type { EngineParts } from './engine/parts.js';
import type { Scheduler } from './engine/scheduler.js';
import { Cancelled } from './outcomes.js';
import { conditionsOf, runFilterSchema } from './run-history.js';
import type { RunPruner } from './run-pruner.js';
import { isOver, type RunRecord } from './run-records.js';

const CANCELLED = 'The run was cancelled.';
const RUNS_PER_SLICE = 200;

export const retryAllSchema = runFilterSchema.extend({
  status: z.enum(['failed', 'expired', 'cancelled']).optional().describe('Default: failed and expired ones.'),
});
export const cancelAllSchema = runFilterSchema.omit({ status: true }).required({ workflowId: true });

export interface RunControlParts extends EngineParts {
  readonly audit: AuditLog;
  readonly admission: Admission;
  readonly scheduler: Scheduler;
  readonly pruner: RunPruner;
}

export class RunControl {
  readonly #parts: RunControlParts;

  constructor(parts: RunControlParts) {
    this.#parts = parts;
  }

  /** Resolves to the run's id once it is on disk or, with `waits`, once it has ended. `input` is JSON text. */
  async start(account: Account, workflowId: string, input: string, waits: boolean): Promise<string> {
    const { catalogue, admission, scheduler } = this.#parts;
    const workflow = catalogue.runnable(account.id, workflowId);
    const record = admission.admit(account, workflow, { trigger: 'http', input });
    const wait = waits ? scheduler.waitFor(record.id) : undefined;
    try {
      await scheduler.submit(record, account);
    } catch (error) {
      wait?.cancel();
      admission.refund(account, workflow, record.trigger);
      throw error;
    }
    await wait?.ended;
    return record.id;
  }

  /** Resolves once the run has ended on disk. */
  async cancel(principal: Principal, runId: string): Promise<void> {
    const { store, records, live, audit } = this.#parts;
    const running = await store.write(() => {
      const record = this.#own(principal, runId);
      if (isOver(record.status)) throw conflict(`The run has ended: it is ${record.status}.`);
      audit.record(principal, 'cancel', 'run', record, { workflowId: record.workflowId });
      const run = live.get(runId);
      if (run) return run;
      this.#cancelStored(record);
      return undefined;
    });
    running?.stop.stop(new Cancelled(CANCELLED));
    await running?.ended;
    const { status = 'cancelled' } = records.find(runId) ?? {};
    // It met an outage, and went back to its queue, just before it was stopped.
    if (running && status === 'queued') return this.cancel(principal, runId);
    if (!isOver(status))
      throw unavailable('storage_error', 'The cancellation could not be stored, and the run goes on.');
  }

  /** Cancels the queued runs that match, and resolves to how many. */
  cancelAll(principal: Principal, filter: z.infer<typeof cancelAllSchema>): Promise<number> {
    return this.#changeAll(principal, 'cancel', filter, ['queued'], (record) => this.#cancelStored(record));
  }

  /** Resolves to how many were queued. Each workflow's go one at a time, oldest first, past the limits of the queue. */
  retryAll(principal: Principal, filter: z.infer<typeof retryAllSchema>): Promise<number> {
    this.#parts.usage.assertLeft(principal.account, false);
    const statuses = filter.status ? [filter.status] : ['failed', 'expired'];
    return this.#changeAll(principal, 'retry', filter, statuses, (record) =>
      this.#reopen(record, record.queue ?? record.workflowId),
    );
  }

  /** Queues an ended run again, with its version and its finished steps. */
  retry(principal: Principal, runId: string): Promise<void> {
    const { store, scheduler, usage, pruner, audit } = this.#parts;
    return store.write(() => {
      const record = this.#own(principal, runId);
      if (pruner.isDeleting(runId)) throw notFound('Run');
      if (record.parentId) throw conflict(`This is a sub-flow. Retry the run ${record.rootId}, which called it.`);
      if (!isOver(record.status) || record.status === 'succeeded') {
        throw conflict(`Only a failed, cancelled or expired run can be retried, and this one is ${record.status}.`);
      }
      usage.assertLeft(principal.account, false);
      if (record.queue === null) scheduler.assertRoom(record.accountId);
      this.#reopen(record, record.queue);
      audit.record(principal, 'retry', 'run', record, { workflowId: record.workflowId });
    });
  }

  /** A new run with the same input, on the workflow as it is now. Resolves to its id. */
  rerun(principal: Principal, runId: string): Promise<string> {
    const { workflowId, input } = this.#own(principal, runId);
    return this.start(principal.account, workflowId, input, false);
  }

  #reopen({ id, accountId, error }: RunRecord, queue: string | null): void {
    const { store, records, scheduler, clock } = this.#parts;
    records.reopen(id, queue, clock());
    records.addNotice(id, `Retried after: ${error}`);
    store.afterCommit(() => (queue === null ? scheduler.takeUp(accountId, id) : scheduler.ordered.wake(queue)));
  }

  #cancelStored({ id, accountId, queue }: RunRecord): void {
    const { store, records, scheduler, clock } = this.#parts;
    records.end(id, 'cancelled', CANCELLED, clock());
    store.afterCommit(() => (queue === null ? scheduler.announceEnd(accountId, id) : scheduler.ordered.wake(queue)));
  }

  /** Oldest first, in slices that leave the event loop to others. Runs that arrive meanwhile are left alone. */
  async #changeAll(
    principal: Principal,
    action: string,
    filter: z.infer<typeof runFilterSchema>,
    statuses: readonly string[],
    change: (record: RunRecord) => void,
  ): Promise<number> {
    const { store, records, live, pruner, audit } = this.#parts;
    const newest = store.count('SELECT max(seq) FROM runs');
    let count = 0;
    for (let after = 0; ; ) {
      const { where, parameters } = whereClause({
        ...conditionsOf(principal.account.id, filter),
        'status IN (SELECT value FROM json_each(?))': JSON.stringify(statuses),
        'seq > ?': after,
        'seq <= ?': newest,
      });
      const sql = `SELECT seq, id FROM runs WHERE ${where} AND parent_id IS NULL ORDER BY seq LIMIT ${RUNS_PER_SLICE}`;
      const slice = await store.read<{ seq: number; id: string }>(sql, ...parameters);
      if (slice.length === 0) break;
      after = slice.at(-1)?.seq as number;
      await store.write(() => {
        for (const { id } of slice) {
          const record = records.find(id);
          if (!record || !statuses.includes(record.status) || live.get(id) || pruner.isDeleting(id)) continue;
          change(record);
          count++;
        }
      });
    }
    await store.write(() => audit.record(principal, action, 'run', {}, { ...filter, count }));
    return count;
  }

  #own({ account }: Principal, runId: string): RunRecord {
    const record = this.#parts.records.find(runId);
    if (record?.accountId !== account.id) throw notFound('Run');
    return record;
  }
}
