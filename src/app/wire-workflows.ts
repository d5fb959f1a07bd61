import type { Accounts } from '../accounts/accounts.js';
import type { AuditLog } from '../accounts/audit.js';
import type { RateLimiter } from '../accounts/rate-limiter.js';
import type { Clock } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import { Periodic } from '../base/periodic.js';
import type { Tally } from '../base/tally.js';
import { SECOND_MS } from '../base/units.js';
import type { OutboundClient } from '../outbound/client.js';
import type { Profiles } from '../scans/profiles.js';
import type { Scanner } from '../scans/scanner.js';
import type { Outbox } from '../store/outbox.js';
import type { SecretBox } from '../store/secret-box.js';
import type { Store } from '../store/store.js';
import { Admission } from '../workflows/admission.js';
import { AwsClients } from '../workflows/connectors/aws-clients.js';
import { WorkflowCatalogue } from '../workflows/definitions/workflow-catalogue.js';
import { LiveRuns } from '../workflows/engine/live-runs.js';
import { StepPacer } from '../workflows/engine/pacer.js';
import type { EngineParts } from '../workflows/engine/parts.js';
import { Scheduler } from '../workflows/engine/scheduler.js';
import { Timers } from '../workflows/engine/timers.js';
import { Sandbox } from '../workflows/expressions/sandbox.js';
import type { NodeServices } from '../workflows/nodes/node-type.js';
import { Portability } from '../workflows/portability.js';
import { Configurations } from '../workflows/resources/configurations.js';
import { Connections } from '../workflows/resources/connections.js';
import { Functions } from '../workflows/resources/functions.js';
import type { ResourceParts } from '../workflows/resources/resources.js';
import { Vault } from '../workflows/resources/vault.js';
import { Review } from '../workflows/review.js';
import { RunAlerts } from '../workflows/run-alerts.js';
import { RunControl } from '../workflows/run-control.js';
import { RunHistory } from '../workflows/run-history.js';
import { RunPruner } from '../workflows/run-pruner.js';
import { RunRecords } from '../workflows/run-records.js';
import { Slots } from '../workflows/slots.js';
import { EventTriggers } from '../workflows/triggers/event-triggers.js';
import { RunLauncher } from '../workflows/triggers/run-launcher.js';
import { fireDueSchedules } from '../workflows/triggers/schedules.js';
import { Subscriptions } from '../workflows/triggers/subscriptions.js';
import { Usage } from '../workflows/usage.js';
import { confinementOf } from './confinement.js';
import type { Settings } from './settings.js';
import type { Messaging } from './wire-messaging.js';

const UPKEEP_INTERVAL_MS = SECOND_MS / 2;
/** One account may hold this share of the execution slots. */
const ACCOUNT_SHARE = 1 / 4;

interface WorkflowNeeds {
  readonly settings: Settings;
  readonly store: Store;
  readonly outbox: Outbox;
  readonly secrets: SecretBox;
  readonly outbound: OutboundClient;
  readonly limiter: RateLimiter;
  readonly audit: AuditLog;
  readonly accounts: Accounts;
  readonly scanner: Scanner;
  readonly profiles: Profiles;
  readonly metrics: Tally;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface Workflows extends Pick<NodeServices, 'vault' | 'connections' | 'configurations' | 'functions'> {
  readonly catalogue: WorkflowCatalogue;
  readonly portability: Portability;
  readonly review: Review;
  readonly subscriptions: Subscriptions;
  readonly scheduler: Scheduler;
  readonly control: RunControl;
  readonly history: RunHistory;
  readonly pruner: RunPruner;
  readonly usage: Usage;
  /** Fires schedules and overdue timers, and expires what has waited too long. */
  readonly upkeep: Periodic;
  resume(): void;
  stop(): Promise<void>;
}

function wireServices(needs: WorkflowNeeds & ResourceParts, messaging: Messaging): NodeServices {
  const { scanner, profiles, outbound } = needs;
  const functions = new Functions(needs);
  const vault: Vault = new Vault({ ...needs, userOf: (accountId, name) => connections.userOf(accountId, name) });
  const connections = new Connections(needs, vault);
  return {
    vault,
    connections,
    scanner,
    profiles,
    functions,
    outbound,
    configurations: new Configurations(needs, functions),
    devices: messaging.actions,
    aws: new AwsClients(outbound),
  };
}

export function wireWorkflows(needs: WorkflowNeeds, messaging: Messaging): Workflows {
  const { settings, store, outbox, limiter, audit, accounts, clock, log } = needs;
  const catalogue = new WorkflowCatalogue(store, audit, needs.profiles, clock);
  const resourceParts = { ...needs, assertUnreferenced: catalogue.assertUnreferenced.bind(catalogue) };
  needs.profiles.assertUnreferenced = (accountId, names): void =>
    catalogue.assertUnreferenced(accountId, 'profile', names);
  const services = wireServices(resourceParts, messaging);
  const engine: EngineParts = {
    store,
    clock,
    log,
    accounts,
    services,
    catalogue,
    alerts: new RunAlerts(messaging.alerts, catalogue),
    records: new RunRecords(store, needs.metrics),
    usage: new Usage(store, clock),
    live: new LiveRuns(),
    slots: new Slots(settings.workflowSlots, Math.ceil(settings.workflowSlots * ACCOUNT_SHARE)),
    pacer: new StepPacer(),
    timers: new Timers(clock),
    sandbox: new Sandbox(confinementOf(settings)),
  };
  const { usage } = engine;
  const admission = new Admission(usage, limiter, services.vault, clock);
  const scheduler: Scheduler = new Scheduler(engine, admission, (accountId) => outbox.retryNow(triggers, accountId));
  const pruner = new RunPruner(store, audit);
  const subscriptions = new Subscriptions(resourceParts, catalogue);
  const launcher = new RunLauncher({ ...engine, admission, scheduler });
  const review = new Review({ ...engine, entityLookup: messaging.entityLookup });
  const parts = { ...engine, review, audit, admission, scheduler, pruner, subscriptions, launcher };
  const triggers = new EventTriggers(parts);
  const upkeep = new Periodic('workflows', UPKEEP_INTERVAL_MS, log, async () => {
    await engine.timers.catchUp();
    await scheduler.expire();
    await fireDueSchedules(parts);
  });
  return {
    ...services,
    catalogue,
    subscriptions,
    scheduler,
    pruner,
    usage,
    upkeep,
    review,
    portability: new Portability(parts),
    control: new RunControl(parts),
    history: new RunHistory(store),
    resume(): void {
      scheduler.resume();
      outbox.subscribe(triggers);
      upkeep.start();
    },
    async stop(): Promise<void> {
      upkeep.stop();
      await scheduler.stop();
      await services.aws.close();
    },
  };
}
