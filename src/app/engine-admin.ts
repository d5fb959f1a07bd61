// What an operator can do to a running server's engines and content.
import { fork } from 'node:child_process';
import { isDeepStrictEqual } from 'node:util';
import PQueue from 'p-queue';
import type { AuditLog } from '../accounts/audit.js';
import type { Actor } from '../accounts/principal.js';
import { writeDurably } from '../base/durable-file.js';
import { conflict, invalid, messageOf, notFound, Refusal } from '../base/errors.js';
import { builtPath } from '../base/package.js';
import { HOUR_MS } from '../base/units.js';
import { Catalogue, type CatalogueEntry } from '../content/catalogue.js';
import type { ImportOutcome, ImportRequest } from '../content/import.js';
import type { EngineSettings, EngineStatus } from '../engines/loader.js';
import { operatorOptions } from '../engines/options.js';
import { pluginEnvironment } from '../engines/pool/host-process.js';
import type { ScanPool } from '../engines/pool/pool.js';
import type { Store } from '../store/store.js';
import type { ImportAnswer, ImportTask } from './import-process.js';
import { planFrom } from './scanner.js';
import { readConfigFile, type Settings } from './settings.js';

const IMPORT_TIMEOUT_MS = HOUR_MS;

/** Runs an import in a process of its own. */
export function runImport(settings: Settings, request: ImportRequest): Promise<ImportOutcome[]> {
  const task: ImportTask = { dataDir: settings.dataDir, plan: planFrom(settings), request };
  const child = fork(builtPath('app/import-process.js'), {
    stdio: ['ignore', 2, 2, 'ipc'],
    execArgv: [],
    env: pluginEnvironment(),
    timeout: IMPORT_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  return new Promise((resolve, reject) => {
    let answer: ImportAnswer | undefined;
    child.once('message', (message: ImportAnswer) => {
      answer = message;
      child.kill('SIGKILL');
    });
    child.once('error', reject).once('close', (code, signal) => {
      answer ??= { status: 422, code: 'import_failed', message: `An importer ended its process (${signal ?? code}).` };
      if ('outcomes' in answer) resolve(answer.outcomes);
      else reject(new Refusal(answer.status, answer.code, answer.message));
    });
    child.send(task);
  });
}

export interface EngineAdminParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly pool: ScanPool;
  readonly reread: () => Settings;
}

export class EngineAdmin {
  readonly catalogue: Catalogue;
  readonly #parts: EngineAdminParts;
  readonly #changes = new PQueue({ concurrency: 1 });

  constructor(dataDir: string, parts: EngineAdminParts) {
    this.catalogue = new Catalogue(dataDir);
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
    const { store, audit, pool } = this.#parts;
    await store.write(() => audit.record(actor, action, resource, { name }, details));
    return pool.reload();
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
      try {
        if (status.options) operatorOptions(status.options, changes.options);
      } catch (error) {
        throw invalid(`${name}: ${messageOf(error)}`);
      }
      const { configPath } = reread();
      const before = readConfigFile(configPath);
      const engines = (before.engines ?? {}) as Record<string, EngineSettings>;
      const own = engines[name];
      const merged = { ...own, ...changes, options: { ...own?.options, ...changes.options } };
      const save = (config: object): Promise<void> => writeDurably(configPath, `${JSON.stringify(config, null, 2)}\n`);
      await save({ ...before, engines: { ...engines, [name]: merged } });
      try {
        if (!isDeepStrictEqual(planFrom(reread()).settings[name], merged)) {
          throw conflict(`A flag, a variable or disabledEngines sets ${name}, and wins over this change.`);
        }
        const details = { enabled: changes.enabled, options: changes.options && Object.keys(changes.options) };
        const loaded = await this.reload(actor, 'update', 'engine', name, details);
        return loaded.find((engine) => engine.name === name) ?? status;
      } catch (error) {
        await save(before);
        throw error;
      }
    });
  }

  /** Resolves once scans use the new content. */
  import(actor: Actor, request: ImportRequest): Promise<ImportOutcome[]> {
    return this.#changes.add(async () => {
      const outcomes = await runImport(this.#parts.reread(), request);
      await this.reload(actor, 'import', 'content', outcomes.map(({ name }) => name).join(', '));
      return outcomes;
    });
  }

  remove(actor: Actor, nameOrId: string, kind?: string): Promise<CatalogueEntry[]> {
    return this.#changes.add(async () => {
      const removed = await this.catalogue.remove(nameOrId, kind);
      await this.reload(actor, 'delete', 'content', removed[0]?.name, { kinds: removed.map((set) => set.kind) });
      return removed;
    });
  }
}
