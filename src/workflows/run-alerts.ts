// Tells an account of triggered runs that were held up or lost, since no caller hears of them.
import type { Alerts } from '../messaging/alerts.js';
import type { WorkflowCatalogue } from './definitions/workflow-catalogue.js';
import { isOver, type RunRecord } from './run-records.js';

/** A blip that passes sooner is worth no alert. */
const RETRIES_BEFORE_ALERT = 3;

type Outcome = Pick<RunRecord, 'id' | 'accountId' | 'workflowId' | 'trigger' | 'status' | 'error' | 'retries'>;

function reportOf({ status, retries }: Outcome): { reason: string; text: string } | undefined {
  if (status === 'failed') return { reason: 'run_failed', text: 'failed, and waits to be retried by hand' };
  if (status === 'expired') return { reason: 'run_expired', text: 'expired, and waits to be retried by hand' };
  if (status !== 'queued' || retries !== RETRIES_BEFORE_ALERT) return undefined;
  return { reason: 'run_retrying', text: 'is being retried, and later ones wait behind it' };
}

const subjectOf = (reason: string, workflowId?: string): string => JSON.stringify({ reason, workflowId });

/** Called inside a write. While an alert is open, the same reason for the same workflow counts up. */
export class RunAlerts {
  readonly #alerts: Alerts;
  readonly #catalogue: WorkflowCatalogue;

  constructor(alerts: Alerts, catalogue: WorkflowCatalogue) {
    this.#alerts = alerts;
    this.#catalogue = catalogue;
  }

  raise(accountId: string, reason: string, message: string, workflowId?: string, runId?: string): void {
    const subject = subjectOf(reason, workflowId);
    const details = { reason, workflowId, runId };
    this.#alerts.raise(accountId, { type: 'workflow', severity: 'warning', message, subject, details });
  }

  /** For a run whose status has just changed. */
  report(run: Outcome): void {
    if (isOver(run.status) && run.retries >= RETRIES_BEFORE_ALERT) {
      this.#alerts.clearOpen(run.accountId, { type: 'workflow', subject: subjectOf('run_retrying', run.workflowId) });
    }
    const report = reportOf(run);
    if (!report || run.trigger === 'http' || run.trigger === 'flow.call') return;
    const workflow = this.#catalogue.head(run.accountId, run.workflowId);
    if (!workflow?.alertOnFailure) return;
    const message = `A run of the workflow "${workflow.name}" ${report.text}. ${run.error}`;
    this.raise(run.accountId, report.reason, message, workflow.id, run.id);
  }
}
