// Tells the account and the metrics of each verdict that its webhook's receiver did not get.
import type { Alerts } from '../messaging/alerts.js';
import type { Profiles } from '../scans/profiles.js';
import { LOSS_REASONS, type Webhooks } from '../scans/webhooks.js';
import type { Store } from '../store/store.js';
import type { Metrics } from './metrics.js';

interface LossNeeds {
  readonly store: Store;
  readonly webhooks: Webhooks;
  readonly profiles: Profiles;
  readonly metrics: Metrics;
}

export function wireWebhookLosses({ store, webhooks, profiles, metrics }: LossNeeds, alerts: Alerts): void {
  const counts = new Map(LOSS_REASONS.map((reason) => [reason, 0]));
  webhooks.onLoss(({ accountId, ...details }) => {
    const { profileId, reason, error } = details;
    const message = `A verdict did not reach the webhook of the profile ${profiles.get(accountId, profileId).name}: ${error}`;
    alerts.raise(accountId, { type: 'webhook_lost', severity: 'critical', message, subject: profileId, details });
    store.afterCommit(() => counts.set(reason, (counts.get(reason) ?? 0) + 1));
  });
  metrics.gauge(
    'sallyport_webhooks_lost_total',
    'Webhook deliveries that were given up.',
    () => [...counts].map(([reason, count]) => [{ reason }, count]),
    ['reason'],
  );
}
