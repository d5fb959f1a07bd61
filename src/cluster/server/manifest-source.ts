// Builds the manifest of the server's pool, and serves it and its content files by digest.
import { hash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import { SECOND_MS } from '../../base/units.js';
import type { EnginePlan, EngineStatus } from '../../engines/loader.js';
import type { ScanPool } from '../../engines/pool/pool.js';
import { digestOfBuild, digestOfPlugin, listFiles } from '../manifest/digests.js';
import { engineLines, type ListedFile, type Manifest } from '../manifest/manifest.js';
import type { BlobName } from '../protocol.js';

const RETRY_MS = 10 * SECOND_MS;

interface Described {
  readonly fingerprint: string;
  readonly name: BlobName;
  readonly json: Buffer;
  /** Content files, by digest. */
  readonly paths: ReadonlyMap<string, string>;
}

export class ManifestSource {
  readonly #pool: ScanPool;
  readonly #limits: Manifest['limits'];
  readonly #log: Logger;
  /** By directory. A set never changes, so it is hashed once. */
  #sets = new Map<string, ListedFile[]>();
  #described: Described | undefined;
  #isBusy = false;
  #problem: string | undefined;
  #retryAt = 0;

  constructor(pool: ScanPool, limits: Manifest['limits'], log: Logger) {
    this.#pool = pool;
    this.#limits = limits;
    this.#log = log;
  }

  /** Undefined from the moment of a reload until the new manifest is described, so no scan goes to the old one. */
  get current(): BlobName | undefined {
    return this.#described?.fingerprint === this.#pool.fingerprint ? this.#described?.name : undefined;
  }

  /** Cheap unless the pool has changed. With an engine that failed to load there is no manifest. */
  async refresh(): Promise<void> {
    const { fingerprint, plan, engines } = this.#pool;
    if (this.#isBusy || !fingerprint || !plan || !engines) return;
    const isWhole = engines.every(({ state }) => state !== 'failed');
    if (!isWhole) this.#described = undefined;
    if (!isWhole || this.current || performance.now() < this.#retryAt) return;
    this.#isBusy = true;
    try {
      this.#described = await this.#describe(fingerprint, plan, engines);
      this.#log.info({ manifest: this.#described.name.digest }, 'workers are to load a manifest');
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== this.#problem) this.#log.error({ reason }, 'the engines cannot be described to workers');
      this.#problem = reason;
      this.#retryAt = performance.now() + RETRY_MS;
    } finally {
      this.#isBusy = false;
    }
  }

  async read(digest: string, offset: number, length: number): Promise<Uint8Array> {
    if (digest === this.#described?.name.digest) return this.#described.json.subarray(offset, offset + length);
    const path = this.#described?.paths.get(digest);
    if (!path) throw new Error('the server has moved on to another manifest');
    const file = await open(path);
    try {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
      return buffer.subarray(0, bytesRead);
    } finally {
      await file.close();
    }
  }

  async #describe(fingerprint: string, plan: EnginePlan, engines: readonly EngineStatus[]): Promise<Described> {
    const sources: Manifest['sources'] = [];
    for (const { label, builtIn, path } of plan.sources) {
      const isOwnOrOff = builtIn || plan.settings[label]?.enabled === false;
      sources.push({ label, builtIn, digest: isOwnOrOff ? undefined : await digestOfPlugin(path) });
    }
    const sets = new Map<string, ListedFile[]>();
    const paths = new Map<string, string>();
    const content: Manifest['content'] = [];
    for (const { name, kind, engine, directory } of plan.content) {
      const files = this.#sets.get(directory) ?? (await listFiles(directory));
      sets.set(directory, files);
      for (const { digest, path } of files) paths.set(digest, join(directory, path));
      content.push({ name, kind, engine, files });
    }
    this.#sets = sets;
    const manifest: Manifest = {
      // Anew each time: a host loads the code that is on disk, which an upgrade may have replaced under us.
      build: await digestOfBuild(),
      limits: this.#limits,
      sources,
      settings: plan.settings,
      content,
      engines: engineLines(engines),
    };
    const json = Buffer.from(JSON.stringify(manifest));
    return { fingerprint, json, paths, name: { digest: hash('sha256', json), size: json.length } };
  }
}
