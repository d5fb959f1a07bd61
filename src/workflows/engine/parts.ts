import type { Accounts } from '../../accounts/accounts.js';
import type { Clock } from '../../base/clock.js';
import type { Logger } from '../../base/log.js';
import type { Store } from '../../store/store.js';
import type { WorkflowCatalogue } from '../definitions/workflow-catalogue.js';
import type { Sandbox } from '../expressions/sandbox.js';
import type { NodeServices } from '../nodes/node-type.js';
import type { RunAlerts } from '../run-alerts.js';
import type { RunRecords } from '../run-records.js';
import type { Slots } from '../slots.js';
import type { Usage } from '../usage.js';
import type { LiveRuns } from './live-runs.js';
import type { StepPacer } from './pacer.js';
import type { Timers } from './timers.js';

/** What all runs share. */
export interface EngineParts {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Logger;
  readonly accounts: Accounts;
  readonly catalogue: WorkflowCatalogue;
  readonly records: RunRecords;
  readonly alerts: RunAlerts;
  readonly usage: Usage;
  readonly live: LiveRuns;
  /** A step holds one while it works, and none while it waits. */
  readonly slots: Slots;
  readonly pacer: StepPacer;
  readonly timers: Timers;
  readonly sandbox: Sandbox;
  readonly services: NodeServices;
}
