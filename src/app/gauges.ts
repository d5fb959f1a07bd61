// The metrics that are read when Prometheus asks, and so cost nothing in between.
import { readFile, stat, statfs } from 'node:fs/promises';
import { performance } from 'node:perf_hooks';
import type { Clock } from '../base/clock.js';
import { VERSION } from '../base/package.js';
import { KB, SECOND_MS } from '../base/units.js';
import type { Cluster } from '../cluster/server/cluster.js';
import { workerStatusSchema } from '../cluster/status.js';
import { latestUpdates } from '../content/freshness.js';
import type { DropFolder } from '../drop-folder/drop-folder.js';
import type { ScanPool } from '../engines/pool/pool.js';
import { databasePath, type Store } from '../store/store.js';
import type { EngineAdmin } from './engine-admin.js';
import type { Metrics, Reading } from './metrics.js';
import type { Settings } from './settings.js';

interface GaugeParts {
  readonly metrics: Metrics;
  readonly cluster: Cluster | undefined;
  readonly dropFolder: DropFolder | undefined;
  readonly pool: ScanPool;
  readonly store: Store;
  readonly settings: Settings;
  readonly engineAdmin: EngineAdmin;
  readonly clock: Clock;
}

const ENGINE_STATES = ['ready', 'failed', 'disabled', 'optional'] as const;
const MICROSECONDS_A_SECOND = 1e6;

/** Each is answered from an index or a short table, on the reader thread. */
const BACKLOGS = {
  deferred_scans: 'pending_scans',
  webhooks: "webhook_deliveries WHERE status = 'queued'",
  undelivered_messages: "deliveries WHERE status = 'pending'",
  unscanned_files: "accounts CROSS JOIN files ON account_id = accounts.id WHERE status = 'pending'",
  held_files: "accounts CROSS JOIN files ON account_id = accounts.id WHERE status = 'held'",
  queued_runs: "runs WHERE status = 'queued' AND queue IS NULL",
  ordered_runs: 'runs WHERE queue IS NOT NULL AND finished_at IS NULL',
  running_runs: "runs WHERE status = 'running'",
  outbox: 'outbox',
  syslog_events: 'syslog_events',
};
const COUNT_BACKLOGS = Object.entries(BACKLOGS)
  .map(([queue, rows]) => `SELECT '${queue}' AS queue, count(*) AS count FROM ${rows}`)
  .join(' UNION ALL ');

async function residentBytesOf(pid: number | undefined): Promise<Reading> {
  const kilobytes = pid && /^VmRSS:\s+(\d+)/m.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1];
  return kilobytes ? Number(kilobytes) * KB : undefined;
}

function addScannerGauges({ metrics, pool, engineAdmin: { catalogue }, clock }: GaugeParts): void {
  metrics.gauge('sallyport_ready', '1 when /readyz answers 200.', () => Number(pool.readiness === 'ready'));
  metrics.gauge('sallyport_confined', '1 when the kernel confines the scanner in full.', () =>
    Number(pool.confinement.state === 'full'),
  );
  metrics.gauge('sallyport_scan_threads', 'Scan threads.', () => pool.threads);
  metrics.gauge('sallyport_scan_queue_depth', 'Scans that are running or wait for a thread.', () => pool.load);
  metrics.gauge('sallyport_scan_host_restarts_total', 'Scan hosts lost to a crash or a hang.', () => pool.hostsLost);
  metrics.gauge('sallyport_scan_host_resident_memory_bytes', 'Memory of the scan host.', () =>
    residentBytesOf(pool.hostPid),
  );
  metrics.gauge(
    'sallyport_engine_state',
    '1 for the state that each engine is in.',
    () =>
      pool.engines?.flatMap(({ name, state: actual }) =>
        ENGINE_STATES.map((state) => [{ engine: name, state }, Number(state === actual)] as const),
      ),
    ['engine', 'state'],
  );
  metrics.gauge(
    'sallyport_content_entries',
    'Imported rules, indicators, advisories and models.',
    () => catalogue.current().sets.map(({ kind, entries }) => [{ kind }, entries]),
    ['kind'],
  );
  metrics.gauge(
    'sallyport_content_age_seconds',
    'Time since the latest update of each kind.',
    () => [...latestUpdates(catalogue.current().sets)].map(([kind, time]) => [{ kind }, (clock() - time) / SECOND_MS]),
    ['kind'],
  );
}

function addClusterGauges({ metrics, cluster }: GaugeParts): void {
  metrics.gauge(
    'sallyport_broker_connected',
    '1 while the broker is in reach.',
    () => cluster && Number(cluster.status().broker?.connected),
  );
  metrics.gauge(
    'sallyport_workers',
    'Workers in each state.',
    () => {
      const workers = cluster?.status().workers;
      // With its zeros: an alert on a series that has vanished never fires.
      const states = workerStatusSchema.shape.state.options;
      return workers && states.map((state) => [{ state }, workers.filter((it) => it.state === state).length] as const);
    },
    ['state'],
  );
  metrics.gauge(
    'sallyport_cluster_scans',
    'File scans that wait for a place, or run on workers or on the server.',
    () => {
      const scans = cluster?.status().scans;
      return (
        scans && [
          [{ place: 'waiting' }, scans.waiting],
          [{ place: 'workers' }, scans.onWorkers],
          [{ place: 'server' }, scans.onServer],
        ]
      );
    },
    ['place'],
  );
}

function addDropFolderGauges({ metrics, dropFolder }: GaugeParts): void {
  metrics.gauge(
    'sallyport_drop_folder_up',
    '1 while the drop folder works.',
    () => dropFolder && Number(!dropFolder.status().fault),
  );
  metrics.gauge(
    'sallyport_drop_folder_waiting_files',
    'Files that have yet to leave it.',
    () => dropFolder?.status().waiting,
  );
  metrics.gauge('sallyport_drop_folder_stuck_files', 'Those of them that cannot.', () => dropFolder?.status().stuck);
}

function addStorageGauges({ metrics, store, settings: { dataDir }, clock }: GaugeParts): void {
  metrics.gauge(
    'sallyport_backlog',
    'Work that waits in the database.',
    async () =>
      (await store.read<{ queue: string; count: number }>(COUNT_BACKLOGS)).map(({ queue, count }) => [
        { queue },
        count,
      ]),
    ['queue'],
  );
  metrics.gauge('sallyport_alarms_raised', 'Alarms that have not cleared.', async () => {
    const [raised] = await store.read<{ count: number }>('SELECT count(alarm_id) AS count FROM alarm_states');
    return raised?.count;
  });
  metrics.gauge('sallyport_outbox_age_seconds', 'How long the oldest event has waited for workflows.', async () => {
    const [oldest] = await store.read<{ created_at: number }>('SELECT created_at FROM outbox ORDER BY seq LIMIT 1');
    return oldest ? (clock() - oldest.created_at) / SECOND_MS : 0;
  });
  metrics.gauge('sallyport_database_bytes', 'The database with its log.', async () => {
    const path = databasePath(dataDir);
    return (await stat(path)).size + (await stat(`${path}-wal`).catch(() => ({ size: 0 }))).size;
  });
  const diskBytes = (blocks: 'bavail' | 'blocks') => async (): Promise<number> => {
    const disk = await statfs(dataDir);
    return disk[blocks] * disk.bsize;
  };
  metrics.gauge('sallyport_disk_free_bytes', "Free space on the data directory's disk.", diskBytes('bavail'));
  metrics.gauge('sallyport_disk_size_bytes', 'The size of that disk.', diskBytes('blocks'));
}

/** Under the usual names. The library's own set would sample the event loop every 10 ms, and could not be stopped. */
function addProcessGauges({ metrics }: GaugeParts): void {
  metrics.gauge('sallyport_build_info', 'Always 1.', () => [[{ version: VERSION, node: process.versions.node }, 1]], [
    'version',
    'node',
  ]);
  metrics.gauge('process_start_time_seconds', 'When the server started.', () => performance.timeOrigin / SECOND_MS);
  metrics.gauge('process_resident_memory_bytes', 'Memory of the server process.', () => process.memoryUsage.rss());
  metrics.gauge('nodejs_heap_size_used_bytes', 'Its JavaScript heap.', () => process.memoryUsage().heapUsed);
  metrics.gauge('process_cpu_seconds_total', 'Processor time of the server process.', () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / MICROSECONDS_A_SECOND;
  });
  metrics.gauge(
    'sallyport_event_loop_busy_seconds_total',
    "Time that the server's one thread was at work. A rate near 1 means that it is saturated.",
    () => performance.eventLoopUtilization().active / SECOND_MS,
  );
}

export function addGauges(parts: GaugeParts): void {
  addScannerGauges(parts);
  addClusterGauges(parts);
  addDropFolderGauges(parts);
  addStorageGauges(parts);
  addProcessGauges(parts);
}
