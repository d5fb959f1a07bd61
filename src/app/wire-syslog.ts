import type { Accounts } from '../accounts/accounts.js';
import type { AuditLog } from '../accounts/audit.js';
import type { Clock } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import type { Alerts } from '../messaging/alerts.js';
import type { Recorder } from '../scans/recorder.js';
import type { Store } from '../store/store.js';
import { parseSyslogAddress } from '../syslog/address.js';
import { alertEvent, auditEvent, clearedEvent, scanEvent } from '../syslog/events.js';
import { Forwarder } from '../syslog/forwarder.js';
import { SyslogQueue } from '../syslog/queue.js';
import type { SyslogStatus } from '../syslog/status.js';
import { type Transport, transportTo } from '../syslog/transports.js';
import type { Metrics } from './metrics.js';
import type { Settings } from './settings.js';

interface SyslogNeeds {
  readonly settings: Settings;
  readonly store: Store;
  readonly accounts: Accounts;
  readonly audit: AuditLog;
  readonly recorder: Recorder;
  readonly metrics: Metrics;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface Syslog {
  /** Throws on settings that cannot work. */
  start(): void;
  stop(): Promise<void>;
  /** Undefined while it is off. */
  status(): SyslogStatus | undefined;
}

export function syslogTransportOf(settings: Settings): Transport | undefined {
  const address = parseSyslogAddress(settings.syslog ?? '');
  return address && transportTo(address, settings);
}

export function wireSyslog(needs: SyslogNeeds, alerts: Alerts): Syslog {
  const { settings, store, accounts, audit, recorder, metrics, clock, log } = needs;
  const { syslog: url = '', syslogFormat: format, syslogQueueLimit: limit } = settings;
  const queue = new SyslogQueue(store);
  let forwarder: Forwarder | undefined;
  let dropped = 0;
  const logFailure = (error: unknown): void => log.error({ task: 'syslog', reason: messageOf(error) }, 'upkeep failed');

  recorder.onRecord((ticket, result) => queue.add(() => scanEvent(ticket, result, clock())));
  audit.onRecord((accountId, entry) => queue.add(() => auditEvent(accountId, entry)));
  alerts.onRaise((accountId, id) => queue.add(() => alertEvent(accountId, alerts.get(accountId, id))));
  alerts.onClear((accountId, id, text) => queue.add(() => clearedEvent(accountId, alerts.get(accountId, id), text)));
  queue.on('dropped', (count, isFirst) => {
    dropped += count;
    const operator = isFirst && accounts.operatorAccountId();
    if (!operator) return;
    const message = 'The syslog queue is full, and its oldest events are being dropped.';
    const details = { reason: forwarder?.problem };
    log.error(details, message);
    store
      .write(() => alerts.raise(operator, { type: 'syslog_overflow', severity: 'critical', message, details }))
      .catch(logFailure);
  });
  metrics.gauge(
    'sallyport_syslog_up',
    '0 while events cannot be delivered.',
    () => forwarder && Number(!forwarder.problem),
  );
  metrics.gauge('sallyport_syslog_sent_total', 'Events delivered.', () => forwarder?.sent);
  metrics.gauge('sallyport_syslog_dropped_total', 'Events lost to a full queue.', () => forwarder && dropped);

  return {
    start(): void {
      const transport = syslogTransportOf(settings);
      queue.setLimit(transport ? limit : 0).catch(logFailure);
      forwarder = transport && new Forwarder({ queue, transport, format, clock, log });
      forwarder?.start();
    },
    stop: async () => forwarder?.stop(),
    status: () => forwarder && { url, queued: queue.length, dropped: queue.dropped, problem: forwarder.problem },
  };
}
