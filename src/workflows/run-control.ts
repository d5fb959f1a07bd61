// What people do to runs: start, cancel and retry them.
import type { AuditLog } from '../accounts/audit.js';
import type { Account, Principal } from '../accounts/principal.js';
import { conflict, notFound, unavailable } from '../base/errors.js';
import type { Admission } from './admission.js';
import type { EngineParts } from './engine/parts.js';
import type { Scheduler } from './engine/scheduler.js';
import { Cancelled } from './outcomes.js';
import type { RunPruner } from './run-pruner.js';
import { isOver, type RunRecord } from './run-records.js';

const CANCELLED = 'The run was cancelled.';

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
    const { store, records, live, scheduler, audit, clock } = this.#parts;
    const running = await store.write(() => {
      const record = this.#own(principal, runId);
      if (isOver(record.status)) throw conflict(`The run has ended: it is ${record.status}.`);
      audit.record(principal, 'cancel', 'run', record, { workflowId: record.workflowId });
      const run = live.get(runId);
      if (run) return run;
      records.update({ ...record, status: 'cancelled', error: CANCELLED, finishedAt: clock() });
      records.closeLeftovers(runId, clock());
      store.afterCommit(() => scheduler.announceEnd(record.accountId, runId));
      return undefined;
    });
    running?.stop.stop(new Cancelled(CANCELLED));
    await running?.ended;
    const { status = 'cancelled' } = records.find(runId) ?? {};
    if (!isOver(status))
      throw unavailable('storage_error', 'The cancellation could not be stored, and the run goes on.');
  }

  /** Queues an ended run again, with its version and its finished steps. */
  retry(principal: Principal, runId: string): Promise<void> {
    const { store, records, scheduler, usage, pruner, audit, clock } = this.#parts;
    return store.write(() => {
      const record = this.#own(principal, runId);
      if (pruner.isDeleting(runId)) throw notFound('Run');
      if (record.parentId) throw conflict(`This is a sub-flow. Retry the run ${record.rootId}, which called it.`);
      if (!isOver(record.status) || record.status === 'succeeded') {
        throw conflict(`Only a failed, cancelled or expired run can be retried, and this one is ${record.status}.`);
      }
      usage.assertLeft(principal.account, false);
      scheduler.assertRoom(record.accountId);
      records.reopen(runId, clock());
      records.addNotice(runId, `Retried after: ${record.error}`);
      audit.record(principal, 'retry', 'run', record, { workflowId: record.workflowId });
      store.afterCommit(() => scheduler.takeUp(record.accountId, runId));
    });
  }

  /** A new run with the same input, on the workflow as it is now. Resolves to its id. */
  rerun(principal: Principal, runId: string): Promise<string> {
    const { workflowId, input } = this.#own(principal, runId);
    return this.start(principal.account, workflowId, input, false);
  }

  #own({ account }: Principal, runId: string): RunRecord {
    const record = this.#parts.records.find(runId);
    if (record?.accountId !== account.id) throw notFound('Run');
    return record;
  }
}
