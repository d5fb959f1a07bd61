// Raises an alert for each kind of content that has stopped being updated, and clears it when that is over.
import type { Accounts } from '../accounts/accounts.js';
import { type Clock, toIso } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import { Periodic } from '../base/periodic.js';
import { SECOND_MS } from '../base/units.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import { staleKinds } from '../content/freshness.js';
import type { Alerts } from '../messaging/alerts.js';
import type { Schema } from '../store/migrations.js';
import type { Store } from '../store/store.js';
import type { Settings } from './settings.js';

const INTERVAL_MS = 5 * SECOND_MS;

/** The kinds that have been reported. A row outlasts its alert, so that one which was deleted does not come back. */
export const staleContentSchema: Schema = {
  area: 'stale-content',
  migrations: ['CREATE TABLE stale_content (kind TEXT PRIMARY KEY, alert_id TEXT NOT NULL) STRICT'],
};

interface StaleContentNeeds {
  readonly settings: Settings;
  readonly store: Store;
  readonly accounts: Accounts;
  readonly clock: Clock;
  readonly log: Logger;
}

export function watchForStaleContent(needs: StaleContentNeeds, alerts: Alerts): Periodic {
  const { settings, store, accounts, clock, log } = needs;
  const catalogue = new ContentCatalogue(settings.dataDir);
  return new Periodic('stale content', INTERVAL_MS, log, async () => {
    const stale = staleKinds(catalogue.current().sets, clock(), settings.contentMaxAgeDays);
    const reported = store.all<{ kind: string; alertId: string }>(
      'SELECT kind, alert_id AS alertId FROM stale_content',
    );
    const over = reported.filter(({ kind }) => !stale.some((it) => it.kind === kind));
    const unreported = stale.filter(({ kind }) => !reported.some((it) => it.kind === kind));
    const operator = accounts.operatorAccountId();
    if (!operator || over.length + unreported.length === 0) return;
    await store.write(() => {
      for (const { kind, alertId } of over) {
        alerts.clear(alertId, `Content is no longer stale: ${kind}.`);
        store.run('DELETE FROM stale_content WHERE kind = ?', kind);
      }
      for (const { kind, updatedAt, maxAgeDays } of unreported) {
        const details = { kind, updatedAt: toIso(updatedAt), maxAgeDays };
        const message = `Content is stale: ${kind} was last updated on ${details.updatedAt.slice(0, 10)}. Import a newer release of it.`;
        const id = alerts.raise(operator, {
          type: 'content_stale',
          severity: 'warning',
          message,
          subject: kind,
          details,
        });
        store.run('INSERT INTO stale_content VALUES (?, ?)', kind, id);
      }
    });
  });
}
