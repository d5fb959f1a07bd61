// What an operator can do to a running server's engines and content.

import { isDeepStrictEqual } from 'node:util';
import PQueue from 'p-queue';
import type { AuditLog } from '../accounts/audit.js';
import { changesBetween } from '../accounts/audit-changes.js';
import type { Actor } from '../accounts/principal.js';
import { writeDurably } from '../base/durable-file.js';
import { conflict, invalid, messageOf, notFound, Refusal } from '../base/errors.js';
import { type TrustedKey, TrustedKeys } from '../content/bundle/trusted-keys.js';
import { type CatalogueEntry, ContentCatalogue, type Generation } from '../content/content-catalogue.js';
import type { ImportOutcome, ImportRequest } from '../content/import.js';
import type { Rollback } from '../content/rollback.js';
import type { EngineSettings, EngineStatus } from '../engines/loader.js';
import { operatorOptions } from '../engines/options.js';
import type { ScanPool } from '../engines/pool/pool.js';
import type { Store } from '../store/store.js';
import { runImport, runRollback } from './content-jobs.js';
import { planFrom } from './scanner.js';
import { readConfigFile, type Settings } from './settings.js';

export interface EngineAdminParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly pool: ScanPool;
  readonly reread: () => Settings;
}

const namesOf = (items: readonly { readonly name: string }[]): string =>
  [...new Set(items.map(({ name }) => name))].join(', ');

export class EngineAdmin {
  readonly catalogue: ContentCatalogue;
  readonly #trustedKeys: TrustedKeys;
  readonly #parts: EngineAdminParts;
  readonly #changes = new PQueue({ concurrency: 1 });

  constructor(dataDir: string, parts: EngineAdminParts) {
    this.catalogue = new ContentCatalogue(dataDir);
    this.#trustedKeys = new TrustedKeys(dataDir);
    this.#parts = parts;
  }

  /** `action` and `resource` say, for the audit log, what made the reload necessary. */
  async reload(
    actor: Actor,
    action = 'reload',
    resource = 'engine',
    name?: string,
    details?: object,
  ): Promise<readonly EngineStatus[]> {
    await this.#record(actor, action, resource, name, details);
    return this.#parts.pool.reload();
  }

  /** By engine. Another author's engine may take a secret as an option, so its values are never shown. */
  async builtInOptions(): Promise<Record<string, NonNullable<EngineSettings['options']>>> {
    const builtIn = (await this.#parts.pool.ready()).filter((engine) => engine.builtIn);
    const { settings } = planFrom(this.#parts.reread());
    return Object.fromEntries(builtIn.map(({ name }) => [name, settings[name]?.options ?? {}]));
  }

  /** Saves the change in the config file, and takes it back if the engine does not load with it. */
  configure(actor: Actor, name: string, changes: EngineSettings): Promise<EngineStatus> {
    return this.#changes.add(async () => {
      const { pool, reread } = this.#parts;
      const status = (await pool.ready()).find((engine) => engine.name === name);
      if (!status) throw notFound('Engine');
      // An engine that is off is not imported, so only loading it can tell whether its options are right.
      if (status.state === 'disabled' && !changes.enabled && Object.keys(changes.options ?? {}).length > 0) {
        throw conflict(`${name} is switched off, so its options cannot be checked. Send them with "enabled": true.`);
      }
      try {
        if (status.options) operatorOptions(status.options, changes.options);
      } catch (error) {
        throw invalid(messageOf(error));
      }
      const { configPath } = reread();
      const before = readConfigFile(configPath);
      const engines = (before.engines ?? {}) as Record<string, EngineSettings>;
      const own = engines[name];
      const merged = { ...own, ...changes, options: { ...own?.options, ...changes.options } };
      // Back to optional. As "switched off", it would be reported as a protection that is missing.
      if (changes.enabled === false && status.enabledByDefault === false) delete merged.enabled;
      const save = (config: object): Promise<void> => writeDurably(configPath, `${JSON.stringify(config, null, 2)}\n`);
      await save({ ...before, engines: { ...engines, [name]: merged } });
      try {
        if (!isDeepStrictEqual(planFrom(reread()).settings[name], merged)) {
          throw conflict(`A flag, a variable or disabledEngines sets ${name}, and wins over this change.`);
        }
        const enabled = status.state === 'ready' || status.state === 'failed';
        const details = changesBetween(
          { enabled, ...own },
          { enabled, ...changes, ...merged },
          { freeText: /^options\./ },
        );
        const loaded = await this.reload(actor, 'update', 'engine', name, details);
        const after = loaded.find((engine) => engine.name === name) ?? status;
        if (after.state !== 'failed' || status.state === 'failed') return after;
        throw conflict(`${name} stays off, because it failed to load: ${after.error}`);
      } catch (error) {
        await save(before);
        // The pool keeps a new engine that fails, and every scan would be incomplete.
        const now = pool.engines?.find((engine) => engine.name === name);
        if (now?.state === 'failed' && status.state !== 'failed') await pool.reload();
        throw error;
      }
    });
  }

  /** Resolves once scans use the new content. */
  import(actor: Actor, request: ImportRequest): Promise<ImportOutcome[]> {
    return this.#changes.add(async () => {
      const before = this.catalogue.current();
      const outcomes = await runImport(this.#parts.reread(), request).catch(async (error: unknown) => {
        if (error instanceof Refusal && error.code.startsWith('bundle_')) {
          await this.#record(actor, 'refuse', 'content', request.fileName, { code: error.code, reason: error.message });
        }
        throw error;
      });
      const bundles = outcomes.flatMap(({ bundle }) => bundle ?? []);
      await this.#adopt(before, actor, 'import', namesOf(outcomes), bundles.length > 0 ? { bundles } : undefined);
      return outcomes;
    });
  }

  remove(actor: Actor, nameOrId: string, kind?: string): Promise<CatalogueEntry[]> {
    return this.#changes.add(async () => {
      const before = this.catalogue.current();
      const removed = await this.catalogue.remove(nameOrId, kind);
      await this.#adopt(before, actor, 'delete', namesOf(removed), { kinds: removed.map((set) => set.kind) });
      return removed;
    });
  }

  /** With `generation`, only if the content is still what the caller saw. */
  rollBack(actor: Actor, generation?: number): Promise<Rollback> {
    return this.#changes.add(async () => {
      const before = this.catalogue.current();
      if ((generation ?? before.generation) !== before.generation) {
        throw conflict('The content has changed meanwhile, so a rollback would undo something else. Look again.');
      }
      const rollback = await runRollback(this.#parts.reread());
      await this.#adopt(before, actor, 'rollback', namesOf([...rollback.restored, ...rollback.removed]), {
        restored: namesOf(rollback.restored),
        removed: namesOf(rollback.removed),
      });
      return rollback;
    });
  }

  async trust(actor: Actor, path: string, name?: string): Promise<TrustedKey> {
    const key = await this.#changes.add(() => this.#trustedKeys.trust(path, name));
    await this.#record(actor, 'create', 'trusted_key', key.name, { fingerprint: key.fingerprint });
    return key;
  }

  async distrust(actor: Actor, nameOrFingerprint: string): Promise<TrustedKey> {
    const key = await this.#changes.add(() => this.#trustedKeys.distrust(nameOrFingerprint));
    await this.#record(actor, 'delete', 'trusted_key', key.name, { fingerprint: key.fingerprint });
    return key;
  }

  /** Puts the catalogue's new generation to work, or takes it back: the next start must not meet what failed now. */
  async #adopt(before: Generation, actor: Actor, action: string, name: string, details?: object): Promise<void> {
    try {
      await this.reload(actor, action, 'content', name, details);
    } catch (error) {
      await this.catalogue.update(async () => before);
      await this.#record(actor, 'undo', 'content', name, { reason: messageOf(error) });
      throw error;
    }
  }

  async #record(actor: Actor, action: string, resource: string, name?: string, details?: object): Promise<void> {
    const { store, audit } = this.#parts;
    await store.write(() => audit.record(actor, action, resource, { name }, details));
  }
}
