// Fires cron subscriptions. A firing and the move to the next time share a commit, so each time fires once.
import { type Clock, toIso } from '../../base/clock.js';
import type { Store } from '../../store/store.js';
import type { WorkflowCatalogue } from '../definitions/workflow-catalogue.js';
import { nextTime } from './cron.js';
import type { RunLauncher } from './run-launcher.js';
import { forwardingOf, type Subscriptions } from './subscriptions.js';

const SLICE = 50;

export interface ScheduleParts {
  readonly store: Store;
  readonly catalogue: WorkflowCatalogue;
  readonly subscriptions: Subscriptions;
  readonly launcher: RunLauncher;
  readonly clock: Clock;
}

/** Inside a write. Times that were missed, as while the server was down, make one firing together. */
function fire({ store, catalogue, subscriptions, launcher, clock }: ScheduleParts, id: string): void {
  const sql = `SELECT account_id AS accountId, due_at AS dueAt FROM workflow_schedules
               JOIN workflow_resources ON id = subscription_id WHERE id = ? AND due_at <= ?`;
  const due = store.get<{ accountId: string; dueAt: number }>(sql, id, clock());
  if (!due) return;
  const subscription = subscriptions.get(due.accountId, id);
  const { event, workflowId } = subscription;
  if (event.type !== 'schedule') return;
  const workflow = catalogue.head(due.accountId, workflowId);
  const input = JSON.stringify(event.input ?? { scheduledAt: toIso(due.dueAt) });
  const targets = workflow?.enabled ? [{ workflow, forwarding: forwardingOf(subscription) }] : [];
  if (launcher.launch(due.accountId, targets, { trigger: 'schedule', input }, clock()) === 'later') return;
  const next = nextTime(event, clock());
  if (next === undefined) store.run('DELETE FROM workflow_schedules WHERE subscription_id = ?', id);
  else store.run('UPDATE workflow_schedules SET due_at = ? WHERE subscription_id = ?', next, id);
}

export async function fireDueSchedules(parts: ScheduleParts): Promise<void> {
  const { store, clock } = parts;
  const sql = 'SELECT subscription_id AS id FROM workflow_schedules WHERE due_at <= ? ORDER BY due_at';
  const due = store.all<{ id: string }>(sql, clock());
  for (let at = 0; at < due.length; at += SLICE) {
    await Promise.all(due.slice(at, at + SLICE).map(({ id }) => store.write(() => fire(parts, id))));
  }
}
