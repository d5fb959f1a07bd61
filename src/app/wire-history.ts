// The work that goes through history in the background.
import type { Clock } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import { Periodic } from '../base/periodic.js';
import { SECOND_MS } from '../base/units.js';
import type { ScanPool } from '../engines/pool/pool.js';
import type { Alerts } from '../messaging/alerts.js';
import type { History } from '../scans/history.js';
import { LookBack } from '../scans/look-back/look-back.js';
import type { Store } from '../store/store.js';

const INDEX_INTERVAL_MS = 5 * SECOND_MS;
const LOOK_BACK_INTERVAL_MS = SECOND_MS / 2;

interface HistoryNeeds {
  readonly store: Store;
  readonly pool: ScanPool;
  readonly history: History;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface HistoryUpkeep {
  readonly indexing: Periodic;
  readonly lookingBack: Periodic;
}

export function wireHistory({ store, pool, history, clock, log }: HistoryNeeds, alerts: Alerts): HistoryUpkeep {
  const lookBack = new LookBack({ store, pool, clock, raise: (accountId, alert) => alerts.raise(accountId, alert) });
  return {
    indexing: new Periodic('search index', INDEX_INTERVAL_MS, log, () => history.index.catchUp()),
    lookingBack: new Periodic('look-back', LOOK_BACK_INTERVAL_MS, log, () => lookBack.runIfDue()),
  };
}
