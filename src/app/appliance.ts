// Creates the parts of the server, and wires them together.

import { Accounts } from '../accounts/accounts.js';
import { AuditLog } from '../accounts/audit.js';
import { BlockedIps } from '../accounts/blocked-ips.js';
import { Keys } from '../accounts/keys.js';
import { Plans } from '../accounts/plans.js';
import { RateLimiter } from '../accounts/rate-limiter.js';
import { Roles } from '../accounts/roles.js';
import { Sessions } from '../accounts/sessions.js';
import { Users } from '../accounts/users.js';
import type { Clock } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import type { Periodic } from '../base/periodic.js';
import type { Cluster } from '../cluster/server/cluster.js';
import type { ScanPool } from '../engines/pool/pool.js';
import { AddressPolicy } from '../outbound/address-policy.js';
import { OutboundClient } from '../outbound/client.js';
import { AllowedHashes } from '../scans/allowed-hashes.js';
import { Culprits } from '../scans/culprits.js';
import { DeferredScans } from '../scans/deferred.js';
import { Examiner } from '../scans/examiner.js';
import { History } from '../scans/history.js';
import { Profiles } from '../scans/profiles.js';
import { Quota } from '../scans/quota.js';
import { Recorder } from '../scans/recorder.js';
import { Scanner } from '../scans/scanner.js';
import { Webhooks } from '../scans/webhooks.js';
import { Outbox } from '../store/outbox.js';
import type { SecretBox } from '../store/secret-box.js';
import { Spool } from '../store/spool.js';
import { Store } from '../store/store.js';
import { takeDataDirectory } from './data-directory.js';
import { openEncryptionKey, recordEncryptionKey } from './encryption-key.js';
import { EngineAdmin } from './engine-admin.js';
import { addGauges } from './gauges.js';
import { Metrics } from './metrics.js';
import { retentionOf } from './retention.js';
import { createCluster, createPool } from './scanner.js';
import { SCHEMAS } from './schemas.js';
import type { Settings } from './settings.js';
import { watchForStaleContent } from './stale-content.js';
import { type HistoryUpkeep, wireHistory } from './wire-history.js';
import { type Messaging, wireMessaging } from './wire-messaging.js';
import { type QuarantineWiring, wireQuarantine } from './wire-quarantine.js';
import { type SignIn, wireSignIn } from './wire-sign-in.js';
import { type Syslog, wireSyslog } from './wire-syslog.js';
import { wireWebhookLosses } from './wire-webhook-losses.js';
import { type Workflows, wireWorkflows } from './wire-workflows.js';

export interface Dependencies {
  readonly settings: Settings;
  /** The settings as they are now, for a reload. */
  readonly reread: () => Settings;
  readonly clock: Clock;
  readonly log: Logger;
}

interface Foundation extends Dependencies {
  readonly store: Store;
  readonly secrets: SecretBox;
  readonly spool: Spool;
  readonly outbox: Outbox;
  readonly outbound: OutboundClient;
  readonly pool: ScanPool;
  /** Only with a broker. */
  readonly cluster: Cluster | undefined;
  /** Where scans go: the pool, or the pool and the workers. */
  readonly dispatcher: Pick<ScanPool, 'scan' | 'assertRoom'>;
  readonly limiter: RateLimiter;
  readonly metrics: Metrics;
}

interface AccountParts {
  readonly audit: AuditLog;
  readonly plans: Plans;
  readonly roles: Roles;
  readonly keys: Keys;
  readonly users: Users;
  readonly accounts: Accounts;
  readonly sessions: Sessions;
  readonly blockedIps: BlockedIps;
  readonly profiles: Profiles;
}

interface ScanParts {
  readonly allowedHashes: AllowedHashes;
  readonly quota: Quota;
  readonly history: History;
  readonly webhooks: Webhooks;
  readonly recorder: Recorder;
  readonly scanner: Scanner;
  readonly deferred: DeferredScans;
  readonly engineAdmin: EngineAdmin;
}

export interface Appliance extends Foundation, AccountParts, ScanParts, HistoryUpkeep, QuarantineWiring {
  readonly signIn: SignIn;
  readonly messaging: Messaging;
  readonly workflows: Workflows;
  readonly syslog: Syslog;
  readonly retention: Periodic;
  readonly staleContent: Periodic;
  /** Takes up the work that the last process left. A command that only reads or edits records does not call it. */
  resume(): void;
  close(): Promise<void>;
}

function wireAccounts({ store, secrets, pool, clock }: Foundation): AccountParts {
  const audit = new AuditLog(store, clock);
  const plans = new Plans(store, audit);
  const roles = new Roles(store, audit);
  const isLinkedToKey = (profileId: string): boolean => keys.usesProfile(profileId);
  const profiles = new Profiles({ store, audit, secrets, clock, engines: () => pool.ready(), isLinkedToKey });
  const keys: Keys = new Keys(store, audit, roles, profiles, clock);
  const users = new Users(store, audit, roles, clock);
  const furnish = (accountId: string): void => void profiles.insert(accountId, true);
  const accounts = new Accounts({ store, audit, plans, roles, keys, users, clock, furnish });
  const sessions = new Sessions({ store, audit, accounts, clock });
  const blockedIps = new BlockedIps(store, audit, clock);
  return { audit, plans, roles, keys, users, accounts, sessions, profiles, blockedIps };
}

function wireScans(parts: Foundation & AccountParts): ScanParts {
  const { store, pool, audit, clock, settings } = parts;
  const quota = new Quota(store, clock);
  const history = new History(store);
  const webhooks = new Webhooks({ ...parts, history, limit: settings.webhookQueueLimit });
  const examiner = new Examiner(pool, parts.dispatcher, new Culprits(store), settings.cacheMb);
  const recorder = new Recorder({ ...parts, history, quota, webhooks });
  const scanner = new Scanner({ ...parts, quota, examiner, recorder });
  const { dataDir, threads: concurrency, deferredLimit: limit } = settings;
  return {
    quota,
    history,
    webhooks,
    recorder,
    scanner,
    allowedHashes: new AllowedHashes(store, audit, clock),
    deferred: new DeferredScans({ ...parts, quota, scanner, dataDir, concurrency, limit }),
    engineAdmin: new EngineAdmin(dataDir, parts),
  };
}

async function layFoundation(dependencies: Dependencies): Promise<Foundation> {
  const { settings, reread, clock, log } = dependencies;
  const { dataDir } = settings;
  const outbound = new OutboundClient(new AddressPolicy(settings.outboundAllow), settings.outboundCa);
  const secrets = await openEncryptionKey(dataDir);
  const pool = createPool(settings, log, reread);
  const cluster = await createCluster(settings, pool, clock, log);
  const store = new Store(dataDir, SCHEMAS);
  recordEncryptionKey(store, secrets);
  return {
    ...dependencies,
    store,
    secrets,
    outbound,
    spool: new Spool(dataDir),
    outbox: new Outbox(store, clock, log),
    pool,
    cluster,
    dispatcher: cluster?.dispatcher ?? pool,
    limiter: new RateLimiter(clock),
    metrics: new Metrics(),
  };
}

/** Locks and opens the data directory, creating it if need be. */
export async function openAppliance(dependencies: Dependencies): Promise<Appliance> {
  const { dataDir } = dependencies.settings;
  const unlock = await takeDataDirectory(dataDir);
  const foundation = await layFoundation(dependencies).catch((error: unknown) => {
    unlock();
    throw error;
  });
  const accountParts = { ...foundation, ...wireAccounts(foundation) };
  const parts = { ...accountParts, ...wireScans(accountParts) };
  const signIn = wireSignIn(parts);
  const messaging = wireMessaging(parts);
  const quarantine = wireQuarantine(parts, messaging);
  const workflows = wireWorkflows(parts, messaging);
  const syslog = wireSyslog(parts, messaging.alerts);
  const { indexing, lookingBack } = wireHistory(parts, messaging.alerts);
  const staleContent = watchForStaleContent(parts, messaging.alerts);
  wireWebhookLosses(parts, messaging.alerts);
  addGauges({ ...parts, ...quarantine });
  const retention = retentionOf({ ...parts, workflows });
  const upkeep = [retention, staleContent, indexing, lookingBack, signIn.sessionChecks, signIn.health.periodic];
  return {
    ...parts,
    ...quarantine,
    signIn,
    messaging,
    workflows,
    syslog,
    indexing,
    lookingBack,
    retention,
    staleContent,
    resume(): void {
      syslog.start();
      parts.cluster?.start((onWorkers) => {
        for (const queue of [parts.deferred, messaging.fileScans]) queue.setConcurrency(parts.pool.threads + onWorkers);
      });
      // First, so that it hears of the events that the others raise.
      workflows.resume();
      parts.webhooks.resume();
      parts.deferred.resume();
      messaging.resume();
      for (const task of upkeep) task.start(0);
    },
    async close(): Promise<void> {
      parts.outbox.stop();
      for (const task of upkeep) task.stop();
      await workflows.stop();
      await quarantine.dropFolder?.stop();
      // Deferred scans that the pool cuts off stay queued for the next start.
      await Promise.all([
        parts.deferred.stop(),
        messaging.stop(),
        parts.pool.close(),
        parts.cluster?.stop(),
        parts.webhooks.stop(),
      ]);
      await syslog.stop();
      await parts.outbound.close();
      await parts.store.close();
      unlock();
    },
  };
}
