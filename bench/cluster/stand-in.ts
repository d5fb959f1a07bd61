// A worker with more threads than this machine has cores. It is the real one but for its pool, which gives the report
// that a real pool made of the same file, after the time that it would take.
import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPool } from '../../src/app/scanner.js';
import { loadSettings } from '../../src/app/settings.js';
import { createLogger } from '../../src/base/log.js';
import type { ScanReport } from '../../src/base/scan-report.js';
import { ContentCache } from '../../src/cluster/worker/content-cache.js';
import { Worker } from '../../src/cluster/worker/worker.js';
import type { ScanJob } from '../../src/engines/job.js';
import type { EngineStatus } from '../../src/engines/loader.js';
import type { ScanPool } from '../../src/engines/pool/pool.js';
import { findSources } from '../../src/engines/sources.js';
import { Spool } from '../../src/store/spool.js';
import type { Sample } from '../scan/setting.js';

export interface Recording {
  readonly engines: readonly EngineStatus[];
  /** By the file's SHA-256. */
  readonly reports: Readonly<Record<string, ScanReport>>;
}

export async function record(dataDir: string, samples: readonly Sample[]): Promise<Recording> {
  const pool = createPool({ ...loadSettings({ dataDir }), reservedThreads: 0 }, createLogger('silent'));
  const reportOn = async ({ name, bytes }: Sample): Promise<[string, ScanReport]> => {
    const sha256 = hash('sha256', bytes);
    const request = { scanType: 'file', scanText: false } as const;
    const job = { name, sha256, request, size: bytes.length, source: { bytes } };
    return [sha256, await pool.scan(job, { bypassLimit: true })];
  };
  try {
    return { engines: await pool.ready(), reports: Object.fromEntries(await Promise.all(samples.map(reportOn))) };
  } finally {
    await pool.close();
  }
}

export class StandIn {
  readonly #recording: Recording;
  readonly #worker: Worker;
  readonly #running: Promise<void>;
  /** For each thread, when it will have done all that it was given. */
  readonly #freeAt: number[];
  #scale = 1;

  constructor(nats: string, folder: string, threads: number, recording: Recording) {
    const { engines } = recording;
    const pool = { engines, ready: async () => engines, close: async () => {}, scan: this.#scan.bind(this) };
    mkdirSync(folder);
    this.#recording = recording;
    this.#freeAt = Array(threads).fill(0);
    this.#worker = new Worker({
      settings: { nats: [nats], natsNamespace: 'default', threads },
      name: 'stand-in',
      log: createLogger('silent'),
      spool: new Spool(folder),
      cache: new ContentCache(join(folder, 'content')),
      installed: () => findSources(folder, []),
      createPool: () => pool as unknown as ScanPool,
    });
    this.#running = this.#worker.run();
  }

  /** Makes these files take `meanMs` on average, each in proportion to its engines' time. */
  pace(samples: readonly Sample[], meanMs: number): void {
    const reports = samples.map(({ bytes }) => this.#recording.reports[hash('sha256', bytes)] as ScanReport);
    this.#scale = (meanMs * samples.length) / reports.reduce((sum, report) => sum + report.work.ms, 0);
  }

  async stop(): Promise<void> {
    await this.#worker.stop(0);
    await this.#running;
  }

  async #scan({ sha256 }: ScanJob): Promise<ScanReport> {
    const report = this.#recording.reports[String(sha256)] as ScanReport;
    const now = performance.now();
    const soonest = Math.min(...this.#freeAt);
    const endsAt = Math.max(now, soonest) + report.work.ms * this.#scale;
    this.#freeAt[this.#freeAt.indexOf(soonest)] = endsAt;
    await sleep(endsAt - now);
    return report;
  }
}
