// Queues the runs that an event or a schedule asks for. There is no caller to refuse, so what cannot start is
// recorded as a run or raised as an alert.
import type { Accounts } from '../../accounts/accounts.js';
import type { Account } from '../../accounts/principal.js';
import type { Clock } from '../../base/clock.js';
import { Refusal } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import type { Store } from '../../store/store.js';
import type { Admission, RunRequest } from '../admission.js';
import type { WorkflowHead } from '../definitions/workflow-catalogue.js';
import { EXPIRED, type Scheduler } from '../engine/scheduler.js';
import { QUEUE_TTL_MS } from '../limits.js';
import type { RunAlerts } from '../run-alerts.js';
import type { RunRecords } from '../run-records.js';
import type { Forwarding } from './subscriptions.js';

/** A burst that the queue works off faster than this is worth no alert. */
const HARMLESS_WAIT_MS = 10 * SECOND_MS;

export interface RunLauncherParts {
  readonly store: Store;
  readonly accounts: Accounts;
  readonly admission: Admission;
  readonly scheduler: Scheduler;
  readonly records: RunRecords;
  readonly alerts: RunAlerts;
  readonly clock: Clock;
}

export interface Target {
  readonly workflow: WorkflowHead;
  readonly forwarding?: Forwarding;
}

/** A time in which an account's events find its queue full. It ends with an event that arose after the last wait. */
interface Episode {
  heldAt: number;
  /** Whether an event has got through since then. */
  hasMoved: boolean;
  isReported: boolean;
}

export class RunLauncher {
  readonly #parts: RunLauncherParts;
  readonly #episodes = new Map<string, Episode>();

  constructor(parts: RunLauncherParts) {
    this.#parts = parts;
  }

  /** Inside a write. Returns the ids of the queued runs, or `later` when the queue has no room for them all yet. */
  launch(accountId: string, targets: readonly Target[], request: RunRequest, aroseAt: number): string[] | 'later' {
    const { accounts, admission, scheduler } = this.#parts;
    const account = targets.length > 0 ? accounts.find(accountId) : undefined;
    if (!account) return [];
    const others = targets.filter(({ forwarding }) => !forwarding).map(({ workflow }) => workflow);
    const runIds = others.length > 0 ? this.#admitAll(account, others, request, aroseAt) : [];
    if (runIds === 'later') return runIds;
    // A forwarded run is never refused: it meets the quota and the trigger rate when its turn comes.
    for (const { workflow, forwarding } of targets.filter((target) => target.forwarding)) {
      const record = admission.recordOf(accountId, workflow, { ...request, ...forwarding });
      scheduler.enqueue(record);
      runIds.push(record.id);
    }
    return runIds;
  }

  #admitAll(
    account: Account,
    workflows: readonly WorkflowHead[],
    request: RunRequest,
    aroseAt: number,
  ): string[] | 'later' {
    const { store, admission, scheduler, records, alerts, clock } = this.#parts;
    const accountId = account.id;
    if (clock() - aroseAt > QUEUE_TTL_MS) {
      const expired = { ...request, status: 'expired', error: EXPIRED, finishedAt: clock() } as const;
      for (const workflow of workflows) {
        const record = admission.recordOf(accountId, workflow, expired);
        records.insert(record);
        alerts.report(record);
      }
      return [];
    }
    const refusal = scheduler.lackOfRoom(accountId, workflows.length);
    if (refusal) {
      this.#hold(accountId, aroseAt, refusal);
      return 'later';
    }
    const episode = this.#episodes.get(accountId);
    if (episode && aroseAt > episode.heldAt) this.#episodes.delete(accountId);
    else if (episode) episode.hasMoved = true;
    return workflows.flatMap((workflow) => {
      try {
        const record = admission.admit(account, workflow, request);
        // An event whose commit fails comes again, and its tries must not use up the quota or the rate.
        store.afterRollback(() => admission.refund(account, workflow, request.trigger));
        scheduler.enqueue(record);
        return [record.id];
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        alerts.raise(
          accountId,
          error.code,
          `The workflow "${workflow.name}" was not started. ${error.message}`,
          workflow.id,
        );
        return [];
      }
    });
  }

  #hold(accountId: string, aroseAt: number, refusal: Refusal): void {
    const now = this.#parts.clock();
    const { hasMoved = true, isReported = false } = this.#episodes.get(accountId) ?? {};
    const isStuck = !hasMoved || now - aroseAt > HARMLESS_WAIT_MS;
    if (isStuck && !isReported)
      this.#parts.alerts.raise(accountId, 'queue_full', `${refusal.message} Events wait for room, for up to an hour.`);
    this.#episodes.set(accountId, { heldAt: now, hasMoved: false, isReported: isReported || isStuck });
  }
}
