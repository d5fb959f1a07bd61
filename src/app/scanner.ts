// Builds the scan pool from the settings, for the server and for the commands that scan without one.
import type { Clock } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import type { Cluster } from '../cluster/server/cluster.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import type { Budgets } from '../engines/job.js';
import type { EnginePlan } from '../engines/loader.js';
import { type PoolOptions, ScanPool } from '../engines/pool/pool.js';
import { findSources } from '../engines/sources.js';
import { confinementOf, grantsOf } from './confinement.js';
import type { Settings } from './settings.js';

export function planFrom(settings: Settings): EnginePlan {
  const { dataDir, plugins, engines, disabledEngines } = settings;
  const switchedOff = disabledEngines.map((name) => [name, { enabled: false }] as const);
  return {
    sources: findSources(dataDir, plugins),
    settings: { ...engines, ...Object.fromEntries(switchedOff) },
    content: new ContentCatalogue(dataDir).located(),
    grants: grantsOf(settings),
  };
}

type PoolSettings = Settings & Partial<Pick<PoolOptions, 'scansPerThread'>>;

/** The settings that bound a scan. Workers take the server's. */
function limitsOf(settings: Settings): Pick<Settings, keyof Budgets | 'threadHeapMb'> {
  const { maxDepth, maxMembers, maxUnpackedMb, maxMemberMb, scanTimeoutMs, threadHeapMb } = settings;
  return { maxDepth, maxMembers, maxUnpackedMb, maxMemberMb, scanTimeoutMs, threadHeapMb };
}

export function poolOf(settings: PoolSettings, log: Logger, plan: () => EnginePlan): ScanPool {
  const { threads, reservedThreads, scansPerThread = 3, queueLimit, loadTimeoutMs, hostMemoryMb: memoryMb } = settings;
  const { threadHeapMb: heapMb, ...budgets } = limitsOf(settings);
  return new ScanPool({
    threads,
    reservedThreads,
    scansPerThread,
    queueLimit,
    loadTimeoutMs,
    budgets,
    memoryMb,
    heapMb,
    confinement: confinementOf(settings),
    plan,
    log,
  });
}

/** `reread` gives the settings as they are at a reload; only those about engines take effect then. */
export function createPool(settings: PoolSettings, log: Logger, reread = (): Settings => settings): ScanPool {
  return poolOf(settings, log, () => planFrom(reread()));
}

/** Without a broker there is none, and the NATS client is not even loaded. */
export async function createCluster(
  settings: Settings,
  pool: ScanPool,
  clock: Clock,
  log: Logger,
): Promise<Cluster | undefined> {
  if (settings.nats.length === 0) return undefined;
  const { Cluster } = await import('../cluster/server/cluster.js');
  return new Cluster({ settings, pool, limits: limitsOf(settings), clock, log });
}
