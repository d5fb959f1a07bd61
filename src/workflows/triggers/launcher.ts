// Queues the runs that an event or a schedule asks for. Nobody is there to be refused, so what cannot start is
// recorded as a run or raised as an alert.
import type { Accounts } from '../../accounts/accounts.js';
import type { Clock } from '../../base/clock.js';
import { Refusal } from '../../base/errors.js';
import type { Alerts } from '../../messaging/alerts.js';
import type { Admission, RunRequest } from '../admission.js';
import type { WorkflowHead } from '../definitions/catalogue.js';
import { EXPIRED, type Scheduler } from '../engine/scheduler.js';
import { QUEUE_TTL_MS } from '../limits.js';
import type { RunRecords } from '../run-records.js';

export interface LauncherParts {
  readonly accounts: Accounts;
  readonly admission: Admission;
  readonly scheduler: Scheduler;
  readonly records: RunRecords;
  readonly alerts: Alerts;
  readonly clock: Clock;
}

export class Launcher {
  readonly #parts: LauncherParts;
  /** By account, when an event last had to wait. An episode ends with the first event that arose after that. */
  readonly #heldAt = new Map<string, number>();

  constructor(parts: LauncherParts) {
    this.#parts = parts;
  }

  /** Inside a write. Returns the ids of the queued runs, or `later` when the queue has no room for them all yet. */
  launch(
    accountId: string,
    workflows: readonly WorkflowHead[],
    request: RunRequest,
    aroseAt: number,
  ): string[] | 'later' {
    const { accounts, admission, scheduler, records, clock } = this.#parts;
    const account = workflows.length > 0 ? accounts.find(accountId) : undefined;
    if (!account) return [];
    if (clock() - aroseAt > QUEUE_TTL_MS) {
      const expired = { ...request, status: 'expired', error: EXPIRED, finishedAt: clock() } as const;
      for (const workflow of workflows) records.insert(admission.recordOf(accountId, workflow, expired));
      return [];
    }
    const refusal = scheduler.lackOfRoom(accountId, workflows.length);
    if (refusal) {
      const message = `${refusal.message} Events wait for room, for up to an hour.`;
      if (!this.#heldAt.has(accountId)) this.alert(accountId, 'queue_full', message);
      this.#heldAt.set(accountId, clock());
      return 'later';
    }
    if (aroseAt > (this.#heldAt.get(accountId) ?? Infinity)) this.#heldAt.delete(accountId);
    return workflows.flatMap((workflow) => {
      try {
        const record = admission.admit(account, workflow, request);
        scheduler.enqueue(record);
        return [record.id];
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.alert(
          accountId,
          error.code,
          `The workflow "${workflow.name}" was not started. ${error.message}`,
          workflow.id,
        );
        return [];
      }
    });
  }

  /** Inside a write. While an alert is open, the same one counts up. */
  alert(accountId: string, reason: string, message: string, workflowId?: string): void {
    const details = { reason, workflowId };
    const subject = JSON.stringify(details);
    this.#parts.alerts.raise(accountId, { type: 'workflow', severity: 'warning', message, subject, details });
  }
}
