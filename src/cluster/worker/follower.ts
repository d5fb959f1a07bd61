// Keeps a worker's pool on the server's edition, or knows why it cannot.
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
import { digestOfBuild } from '../edition/digests.js';
import { type Edition, editionSchema } from '../edition/edition.js';
import type { BlobName, Directions, WorkerState } from '../protocol.js';
import type { BlobReader, ContentCache } from './content-cache.js';
import { Mismatch, matchBuild, matchEngines, matchSources } from './match.js';

/** Comparing files is cheap, so a plugin that is installed meanwhile is soon noticed. Loading engines is not. */
const COMPARE_AGAIN_MS = 3 * SECOND_MS;
const LOAD_AGAIN_MS = MINUTE_MS;

export interface FollowerParts {
  readonly cache: ContentCache;
  readonly installed: () => readonly EngineSource[];
  readonly createPool: (plan: EnginePlan, limits: Edition['limits']) => ScanPool;
  /** Resolves once no scan is under way. */
  readonly idle: () => Promise<unknown>;
  readonly onChange: () => void;
  readonly log: Logger;
}

export interface Standing {
  readonly state: Exclude<WorkerState, 'stopping' | 'stopped'>;
  readonly reason?: string;
  readonly edition?: string;
}

interface Loaded {
  readonly digest: string;
  readonly edition: Edition;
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
  follow({ version, edition }: Directions, read: BlobReader): void {
    if (this.#isLoading || this.#isClosed) return;
    if (version !== VERSION) {
      this.#stand({ state: 'mismatched', reason: `the server runs Sallyport ${version}, and this worker ${VERSION}` });
    } else if (!edition) {
      this.wait("the server's engines are loading, or one has failed to");
    } else if (edition.digest === this.#loaded?.digest) {
      this.#failed = undefined;
      this.#stand({ state: 'ready', edition: edition.digest });
    } else if (edition.digest !== this.#failed?.digest || performance.now() >= this.#failed.retryAt) {
      void this.#switchTo(edition, read);
    }
  }

  /** The pool stays loaded, since the same edition is likely to be asked for again. */
  wait(reason: string): void {
    if (!this.#isLoading) this.#stand({ state: 'waiting', reason });
  }

  /** Rejects unless the report is certainly that of the edition with this digest. */
  async scan(digest: string, job: ScanJob): Promise<ScanReport> {
    const [pool, loaded] = [this.#pool, this.#loaded];
    if (!pool || loaded?.digest !== digest) throw new Error('the worker has moved on to another edition');
    const report = await pool.scan(job, { bypassLimit: true });
    try {
      // A host that is started again after a crash reads its engines from disk again.
      if (pool.fingerprint !== loaded.fingerprint) throw new Error("an engine's files have changed on the worker");
      matchEngines(loaded.edition, pool.engines ?? []);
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
      const edition = parseJson(editionSchema, await buffer(read(name)));
      const plan = await this.#planOf(edition, read);
      pauseMs = LOAD_AGAIN_MS;
      await this.#load(digest, edition, plan);
      this.#failed = undefined;
      this.#stand({ state: 'ready', edition: digest });
    } catch (error) {
      this.#failed = { digest, retryAt: performance.now() + pauseMs };
      this.#stand({ state: error instanceof Mismatch ? 'mismatched' : 'waiting', reason: messageOf(error) });
    } finally {
      this.#isLoading = false;
    }
  }

  async #planOf(edition: Edition, read: BlobReader): Promise<EnginePlan> {
    const { installed, cache } = this.#parts;
    this.#build ??= await digestOfBuild();
    matchBuild(edition, this.#build);
    const sources = await matchSources(edition, installed());
    const content: EnginePlan['content'][number][] = [];
    for (const { files, ...set } of edition.content)
      content.push({ ...set, directory: await cache.obtain(files, read) });
    return { sources, settings: edition.settings, content };
  }

  /** The old pool goes first: it has no more scans to take, and the machine need not have memory for two. */
  async #load(digest: string, edition: Edition, plan: EnginePlan): Promise<void> {
    const { idle, cache, createPool } = this.#parts;
    await idle();
    this.#loaded = undefined;
    await this.#pool?.close();
    await cache.keepOnly(plan.content.map(({ directory }) => directory));
    if (this.#isClosed) throw new Error('the worker is stopping');
    const pool = createPool(plan, edition.limits);
    this.#pool = pool;
    try {
      matchEngines(edition, await pool.ready());
      // The pool has loaded what is on disk now, which an upgrade or an edit may have changed since it was compared.
      this.#build = await digestOfBuild();
      matchBuild(edition, this.#build);
      await matchSources(edition, plan.sources);
    } catch (error) {
      await pool.close();
      throw error;
    }
    this.#loaded = { digest, edition, fingerprint: pool.fingerprint };
  }

  #stand(standing: Standing): void {
    const { state, reason, edition } = standing;
    const before = this.#standing;
    if (this.#isClosed || (state === before.state && reason === before.reason && edition === before.edition)) return;
    this.#standing = standing;
    this.#parts.log[state === 'mismatched' ? 'error' : 'info']({ edition, reason }, `this worker is ${state}`);
    this.#parts.onChange();
  }
}
