// From settings to a scan pool: shared by the server and by the commands that scan without one.
import type { Logger } from '../base/log.js';
import { Catalogue } from '../content/catalogue.js';
import type { EnginePlan } from '../engines/loader.js';
import { type PoolOptions, ScanPool } from '../engines/pool/pool.js';
import { findSources } from '../engines/sources.js';
import type { Settings } from './settings.js';

export function planFrom({ dataDir, plugins, engines, disabledEngines }: Settings): EnginePlan {
  const switchedOff = disabledEngines.map((name) => [name, { enabled: false }] as const);
  return {
    sources: findSources(dataDir, plugins),
    settings: { ...engines, ...Object.fromEntries(switchedOff) },
    content: new Catalogue(dataDir).located(),
  };
}

type PoolSettings = Settings & Partial<Pick<PoolOptions, 'batchSize'>>;

/** `reread` gives the settings as they are at a reload; only those about engines take effect then. */
export function createPool(settings: PoolSettings, log: Logger, reread = (): Settings => settings): ScanPool {
  const { threads, queueLimit, loadTimeoutMs, maxDepth, maxMembers, maxUnpackedMb, maxMemberMb, scanTimeoutMs } =
    settings;
  return new ScanPool({
    threads,
    reservedThreads: settings.reservedThreads,
    batchSize: settings.batchSize ?? 1,
    queueLimit,
    loadTimeoutMs,
    budgets: { maxDepth, maxMembers, maxUnpackedMb, maxMemberMb, scanTimeoutMs },
    memoryMb: settings.hostMemoryMb,
    heapMb: settings.threadHeapMb,
    plan: () => planFrom(reread()),
    log,
  });
}
