// Applies the operator's retention settings.
import { PRUNABLE_AUDIT_LOG } from '../accounts/audit.js';
import type { Clock } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import { Periodic } from '../base/periodic.js';
import { DAY_MS, MINUTE_MS } from '../base/units.js';
import { PRUNABLE_HEARTBEATS, PRUNABLE_MESSAGES } from '../messaging/schema.js';
import { PRUNABLE_SCANS } from '../scans/history.js';
import { type Prunable, prune, releaseFreePages } from '../store/prune.js';
import type { Store } from '../store/store.js';
import type { Settings } from './settings.js';
import type { Workflows } from './wire-workflows.js';

const INTERVAL_MS = 10 * MINUTE_MS;

interface RetentionParts {
  readonly settings: Settings;
  readonly store: Store;
  readonly workflows: Workflows;
  readonly clock: Clock;
  readonly log: Logger;
}

export function retentionOf(parts: RetentionParts): Periodic {
  const { settings, store, workflows, clock, log } = parts;
  const policies: [days: number, tables: readonly Prunable[]][] = [
    [settings.messageRetentionDays, PRUNABLE_MESSAGES],
    [settings.heartbeatRetentionDays, [PRUNABLE_HEARTBEATS]],
    [settings.scanRetentionDays, [PRUNABLE_SCANS]],
    [settings.auditRetentionDays, [PRUNABLE_AUDIT_LOG]],
  ];
  return new Periodic('retention', INTERVAL_MS, log, async () => {
    for (const [days, tables] of policies) {
      if (days === 0) continue;
      for (const table of tables) await prune(store, table, clock() - days * DAY_MS, clock());
    }
    if (settings.runRetentionDays > 0)
      await workflows.pruner.pruneAll({ before: clock() - settings.runRetentionDays * DAY_MS });
    await workflows.catalogue.pruneVersions();
    await releaseFreePages(store);
  });
}
