// What the server counts as it works. Every label value comes from our own code, and never from a caller.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { TalliedVerdict, Tally } from '../base/tally.js';
import { SECOND_MS } from '../base/units.js';
import { ORIGINS } from '../scans/history.js';
import { ACTIONS } from '../scoring/verdict.js';
import { isOver, RUN_STATUSES } from '../workflows/run-records.js';

const DROP_REASONS = ['connection_limit', 'address_limit', 'tls_handshake', 'slow_body', 'slow_reader'] as const;
export type DropReason = (typeof DROP_REASONS)[number];

const SCAN_BUCKETS_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120];
const REQUEST_BUCKETS_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];

type Labels = Record<string, string>;
/** A number, nothing, or a number for each set of labels. */
export type Reading = number | undefined | readonly (readonly [Labels, number])[];

interface WatchedListener {
  readonly connections: number;
  readonly certificate: { readonly validTo: number } | undefined;
}

export class Metrics implements Tally {
  readonly #registry = new Registry();
  readonly #scans = this.#counter('scans', 'Scans recorded.', ['origin', 'action']);
  readonly #monitoredScans = this.#counter('monitored_scans', 'Scans in monitor mode, by their action if enforced.', [
    'action',
  ]);
  readonly #scanErrors = this.#counter('scan_errors', 'Scans that could not run. They count as scans too.');
  readonly #scanSeconds = this.#histogram(
    'scan',
    'From a scan being ready to its verdict.',
    ['origin'],
    SCAN_BUCKETS_SECONDS,
  );
  readonly #messages = this.#counter('messages', 'Messages accepted, heartbeats and state changes included.');
  readonly #files = this.#counter('files', 'Transfers and clips that took each status after their upload.', [
    'kind',
    'status',
  ]);
  readonly #runs = this.#counter('runs', 'Workflow runs that ended, sub-flows included.', ['status']);
  readonly #requests = this.#counter('http_requests', 'HTTP requests.', ['method', 'route', 'status']);
  readonly #requestSeconds = this.#histogram(
    'http_request',
    "From a request's headers to the end of its answer.",
    ['method', 'route'],
    REQUEST_BUCKETS_SECONDS,
  );
  readonly #drops = this.#counter('connections_dropped', 'Connections that the server ended.', ['reason']);
  readonly #mqttRefusals = this.#counter('mqtt_refused_messages', 'MQTT messages that were refused.');
  readonly #mqttEndings = this.#counter('mqtt_disconnects', 'MQTT connections that were refused or ended.', ['reason']);
  readonly #reloads = this.#counter('certificate_reloads', 'Reloads of the certificate.', ['result']);

  constructor() {
    // Prometheus sees no increase in a series that first appears at 1.
    for (const origin of ORIGINS) for (const action of ACTIONS) this.#scans.inc({ origin, action }, 0);
    for (const action of ACTIONS) this.#monitoredScans.inc({ action }, 0);
    for (const status of RUN_STATUSES.filter(isOver)) this.#runs.inc({ status }, 0);
    for (const reason of DROP_REASONS) this.#drops.inc({ reason }, 0);
    for (const result of ['loaded', 'refused']) this.#reloads.inc({ result }, 0);
    this.#files.inc({ kind: 'transfer', status: 'held' }, 0);
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  text(): Promise<string> {
    return this.#registry.metrics();
  }

  /** Adds a value that is read at each scrape, and left out when it cannot be. A name ending in `_total` is a counter. */
  gauge(name: string, help: string, read: () => Reading | Promise<Reading>, labelNames: string[] = []): void {
    const collect = async (): Promise<void> => {
      const reading = await Promise.resolve()
        .then(read)
        .catch(() => undefined);
      metric.reset();
      if (labelNames.length === 0) metric.remove({});
      for (const [labels, value] of typeof reading === 'number' ? [[{}, reading] as const] : (reading ?? [])) {
        metric.inc(labels, value);
      }
    };
    const config = { name, help, labelNames, collect, registers: [this.#registry] };
    const metric = name.endsWith('_total') ? new Counter(config) : new Gauge(config);
  }

  watchListener(listener: WatchedListener): void {
    this.gauge('sallyport_http_connections', 'Open HTTP connections.', () => listener.connections);
    this.gauge(
      'sallyport_certificate_expiry_timestamp_seconds',
      'When the certificate in use expires.',
      () => listener.certificate && listener.certificate.validTo / SECOND_MS,
    );
  }

  scanRecorded(origin: string, { recommendedAction, actionIfEnforced, threatLevel }: TalliedVerdict, ms: number): void {
    this.#scans.inc({ origin, action: recommendedAction });
    if (actionIfEnforced) this.#monitoredScans.inc({ action: actionIfEnforced });
    this.#scanSeconds.observe({ origin }, ms / SECOND_MS);
    if (threatLevel === 'Error') this.#scanErrors.inc();
  }

  messagesAccepted(count: number): void {
    this.#messages.inc(count);
  }

  fileMoved(kind: string, status: string): void {
    this.#files.inc({ kind, status });
  }

  runsEnded(status: string, count: number): void {
    this.#runs.inc({ status }, count);
  }

  /** `route` is the pattern that matched, if one did. Only then is the method one of ours. */
  requestEnded(method: string, route: string | undefined, status: number | 'abandoned', ms: number): void {
    const labels = route ? { method, route } : { method: 'other', route: 'other' };
    this.#requests.inc({ method: labels.method, route: labels.route, status });
    this.#requestSeconds.observe(labels, ms / SECOND_MS);
  }

  connectionDropped(reason: DropReason): void {
    this.#drops.inc({ reason });
  }

  mqttMessageRefused(): void {
    this.#mqttRefusals.inc();
  }

  mqttConnectionEnded(reason: string): void {
    this.#mqttEndings.inc({ reason });
  }

  certificateReloaded(result: 'loaded' | 'refused'): void {
    this.#reloads.inc({ result });
  }

  #counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `sallyport_${name}_total`, help, labelNames, registers: [this.#registry] });
  }

  #histogram(subject: string, help: string, labelNames: string[], buckets: number[]): Histogram {
    const name = `sallyport_${subject}_duration_seconds`;
    return new Histogram({ name, help, labelNames, buckets, registers: [this.#registry] });
  }
}
