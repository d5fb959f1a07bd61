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

const INTERVAL_MS = 10 * MINUTE_MS;

export function retentionOf(parts: { settings: Settings; store: Store; clock: Clock; log: Logger }): Periodic {
  const { settings, store, clock, log } = parts;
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
    await releaseFreePages(store);
  });
}
