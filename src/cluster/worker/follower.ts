// Loads the server's manifest into a worker's pool, or reports why it cannot.
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import { VERSION } from '../../base/package.js';
import type { ScanReport } from '../../base/scan-report.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';
import type { ScanJob } from '../../engines/job.js';
import type { EnginePlan } from '../../engines/loader.js';
import type { ScanPool } from '../../engines/pool/pool.js';
import type { EngineSource } from '../../engines/sources.js';
import { parseJson } from '../broker/requests.js';
import { digestOfBuild } from '../manifest/digests.js';
import { type Manifest, manifestSchema } from '../manifest/manifest.js';
import type { BlobName, Directions, WorkerState } from '../protocol.js';
import type { BlobReader, ContentCache } from './content-cache.js';
import { Mismatch, matchBuild, matchEngines, matchSources } from './match.js';

/** Comparing files is cheap, so a plugin that is installed meanwhile is soon noticed. Loading engines is not. */
const COMPARE_AGAIN_MS = 3 * SECOND_MS;
const LOAD_AGAIN_MS = MINUTE_MS;

export interface FollowerParts {
  readonly cache: ContentCache;
  readonly installed: () => readonly EngineSource[];
  readonly createPool: (plan: EnginePlan, limits: Manifest['limits']) => ScanPool;
  /** Resolves once no scan is under way. */
  readonly idle: () => Promise<unknown>;
  readonly onChange: () => void;
  readonly log: Logger;
}

export interface Standing {
  readonly state: Exclude<WorkerState, 'stopping' | 'stopped'>;
  readonly reason?: string;
  readonly manifest?: string;
}

interface Loaded {
  readonly digest: string;
  readonly manifest: Manifest;
  readonly fingerprint: string | undefined;
}

export class Follower {
  readonly #parts: FollowerParts;
  #standing: Standing = { state: 'waiting' };
  #build: string | undefined;
  #pool: ScanPool | undefined;
  #loaded: Loaded | undefined;
  #failed: { digest: string; retryAt: number } | undefined;
  #isLoading = false;
  #isClosed = false;

  constructor(parts: FollowerParts) {
    this.#parts = parts;
  }

  get standing(): Standing {
    return this.#standing;
  }

  /** Takes the server's answer to a heartbeat. */
  follow({ version, edition: manifest }: Directions, read: BlobReader): void {
    if (this.#isLoading || this.#isClosed) return;
    if (version !== VERSION) {
      this.#stand({ state: 'mismatched', reason: `the server runs Sallyport ${version}, and this worker ${VERSION}` });
    } else if (!manifest) {
      this.wait("the server's engines are loading, or one has failed to");
    } else if (manifest.digest === this.#loaded?.digest) {
      this.#failed = undefined;
      this.#stand({ state: 'ready', manifest: manifest.digest });
    } else if (manifest.digest !== this.#failed?.digest || performance.now() >= this.#failed.retryAt) {
      void this.#switchTo(manifest, read);
    }
  }

  /** The pool stays loaded, since the same manifest is likely to be asked for again. */
  wait(reason: string): void {
    if (!this.#isLoading) this.#stand({ state: 'waiting', reason });
  }

  /** Rejects unless the report is certainly that of the manifest with this digest. */
  async scan(digest: string, job: ScanJob): Promise<ScanReport> {
    const [pool, loaded] = [this.#pool, this.#loaded];
    if (!pool || loaded?.digest !== digest) throw new Error('the worker has moved on to another manifest');
    const report = await pool.scan(job, { bypassLimit: true });
    try {
      // A host that is started again after a crash reads its engines from disk again.
      if (pool.fingerprint !== loaded.fingerprint) throw new Error("an engine's files have changed on the worker");
      matchEngines(loaded.manifest, pool.engines ?? []);
    } catch (error) {
      this.#loaded = undefined;
      this.wait(messageOf(error));
      throw error;
    }
    return report;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#pool?.close();
  }

  async #switchTo(name: BlobName, read: BlobReader): Promise<void> {
    const { digest } = name;
    this.#isLoading = true;
    const isRetry = digest === this.#failed?.digest;
    if (!isRetry) this.#stand({ state: 'loading' });
    let pauseMs = COMPARE_AGAIN_MS;
    try {
      const manifest = parseJson(manifestSchema, await buffer(read(name)));
      const plan = await this.#planOf(manifest, read);
      pauseMs = LOAD_AGAIN_MS;
      await this.#load(digest, manifest, plan);
      this.#failed = undefined;
      this.#stand({ state: 'ready', manifest: digest });
    } catch (error) {
      this.#failed = { digest, retryAt: performance.now() + pauseMs };
      this.#stand({ state: error instanceof Mismatch ? 'mismatched' : 'waiting', reason: messageOf(error) });
    } finally {
      this.#isLoading = false;
    }
  }

  async #planOf(manifest: Manifest, read: BlobReader): Promise<EnginePlan> {
    const { installed, cache } = this.#parts;
    this.#build ??= await digestOfBuild();
    matchBuild(manifest, this.#build);
    const sources = await matchSources(manifest, installed());
    const content: EnginePlan['content'][number][] = [];
    for (const { files, ...set } of manifest.content)
      content.push({ ...set, directory: await cache.obtain(files, read) });
    return { sources, settings: manifest.settings, content };
  }

  /** The old pool goes first: it has no more scans to take, and the machine need not have memory for two. */
  async #load(digest: string, manifest: Manifest, plan: EnginePlan): Promise<void> {
    const { idle, cache, createPool } = this.#parts;
    await idle();
    this.#loaded = undefined;
    await this.#pool?.close();
    await cache.keepOnly(plan.content.map(({ directory }) => directory));
    if (this.#isClosed) throw new Error('the worker is stopping');
    const pool = createPool(plan, manifest.limits);
    this.#pool = pool;
    try {
      matchEngines(manifest, await pool.ready());
      // The pool has loaded what is on disk now, which an upgrade or an edit may have changed since it was compared.
      this.#build = await digestOfBuild();
      matchBuild(manifest, this.#build);
      await matchSources(manifest, plan.sources);
    } catch (error) {
      await pool.close();
      throw error;
    }
    this.#loaded = { digest, manifest, fingerprint: pool.fingerprint };
  }

  #stand(standing: Standing): void {
    const { state, reason, manifest } = standing;
    const before = this.#standing;
    if (this.#isClosed || (state === before.state && reason === before.reason && manifest === before.manifest)) return;
    this.#standing = standing;
    this.#parts.log[state === 'mismatched' ? 'error' : 'info']({ manifest, reason }, `this worker is ${state}`);
    this.#parts.onChange();
  }
}
