// Checks a trigger against the account's limits, and makes the record of its run.
import type { Account } from '../accounts/principal.js';
import type { RateLimit, RateLimiter } from '../accounts/rate-limiter.js';
import type { Clock } from '../base/clock.js';
import { MINUTE_MS } from '../base/units.js';
import type { WorkflowHead } from './definitions/workflow-catalogue.js';
import { quoteLongIntegers } from './json-value.js';
import type { Vault } from './resources/vault.js';
import { DEVICE_TRIGGERS, type NewRun, type RunRecord, runRecordOf, type Trigger } from './run-records.js';
import type { Usage } from './usage.js';

export type RunRequest = Omit<NewRun, 'accountId' | 'workflowId' | 'version'>;

const isBilled = (trigger: Trigger): boolean => !(DEVICE_TRIGGERS as readonly string[]).includes(trigger);

const rateOf = ({ plan }: Account, workflow: WorkflowHead): RateLimit => ({
  key: `workflow triggers ${workflow.id}`,
  limit: workflow.triggersPerMinute ?? plan.workflowTriggersPerMinute,
  windowMs: MINUTE_MS,
  what: 'triggers a minute for this workflow',
});

export class Admission {
  readonly #usage: Usage;
  readonly #limiter: RateLimiter;
  readonly #vault: Vault;
  readonly #clock: Clock;

  constructor(usage: Usage, limiter: RateLimiter, vault: Vault, clock: Clock) {
    this.#usage = usage;
    this.#limiter = limiter;
    this.#vault = vault;
    this.#clock = clock;
  }

  /** Checks and charges the quota and the workflow's trigger rate. Throws a 403 or a 429. */
  charge(account: Account, workflow: WorkflowHead, trigger: Trigger): void {
    this.#usage.assertLeft(account, isBilled(trigger));
    this.#limiter.take(rateOf(account, workflow));
    if (isBilled(trigger)) this.#usage.countRuns(account.id, 1);
  }

  admit(account: Account, workflow: WorkflowHead, request: RunRequest): RunRecord {
    this.charge(account, workflow, request.trigger);
    return this.recordOf(account.id, workflow, request);
  }

  /** For an admitted run that could not be stored. */
  refund(account: Account, workflow: WorkflowHead, trigger: Trigger): void {
    this.#limiter.giveBack(rateOf(account, workflow));
    if (isBilled(trigger)) this.#usage.countRuns(account.id, -1);
  }

  /** With no check and no charge. */
  recordOf(accountId: string, { id: workflowId, version }: WorkflowHead, request: RunRequest): RunRecord {
    const input = this.#vault.maskOf(accountId).json(quoteLongIntegers(request.input));
    return runRecordOf({ ...request, accountId, workflowId, version, input }, this.#clock());
  }
}
