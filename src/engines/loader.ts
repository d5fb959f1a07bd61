import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { codeOf, messageOf } from '../base/errors.js';
import { builtPath } from '../base/package.js';
import { type Grants, withMissingGrant } from '../base/processes/confinement.js';
import type { ContentSet, Engine, OptionValues, Section, Technique } from '../plugin/index.js';
import { type AnyOptionSpecs, operatorOptions } from './options.js';
import { type EngineSource, entryOf } from './sources.js';
import { validateEngine } from './validate.js';

export interface EngineSettings {
  readonly enabled?: boolean;
  readonly options?: OptionValues;
}

/** Everything that decides which engines run, and how. */
export interface EnginePlan {
  readonly sources: readonly EngineSource[];
  readonly settings: Readonly<Record<string, EngineSettings>>;
  readonly content: readonly (ContentSet & { readonly engine: string })[];
  /** What the operator lets engines reach. */
  readonly grants?: Grants;
  /** By label: why an engine that took its process down while loading is left out. */
  readonly broken?: Readonly<Record<string, string>>;
}

export interface EngineStatus {
  readonly name: string;
  /** `optional` is off, as it is by default; `disabled` was switched off. */
  readonly state: 'ready' | 'failed' | 'disabled' | 'optional';
  readonly enabledByDefault?: boolean;
  readonly builtIn: boolean;
  readonly error?: string;
  readonly version?: string;
  readonly description?: string;
  readonly technique?: Technique;
  readonly section?: Section;
  readonly options?: AnyOptionSpecs;
  readonly scansHashes?: boolean;
}

export const isFailed = ({ state }: Pick<EngineStatus, 'state'>): boolean => state === 'failed';

export interface LoadedEngine {
  readonly source: EngineSource;
  readonly engine: Engine;
  readonly options: OptionValues;
  readonly content: readonly ContentSet[];
  readonly importedKinds: readonly string[];
  readonly shared?: unknown;
  readonly state?: unknown;
}

/** The engines that can scan, and the state of those that cannot. */
export interface EngineSet {
  readonly engines: readonly LoadedEngine[];
  readonly absent: readonly EngineStatus[];
}

/** Told before an engine's own code runs, and with no label after it, so that a crash can be pinned on the engine. */
export type LoadWatcher = (label?: string) => void;

let isHookRegistered = false;

/** From now on, code in any folder can import `sallyport/...`. */
export function registerResolveHook(): void {
  if (!isHookRegistered) register(pathToFileURL(builtPath('engines/resolve-hook.js')));
  isHookRegistered = true;
}

export async function importEngine(source: EngineSource): Promise<Engine> {
  // The hook costs a thread, and built-in engines resolve the package by its own name.
  if (!source.builtIn) registerResolveHook();
  const module = (await import(pathToFileURL(entryOf(source)).href).catch((error: unknown) => {
    if (codeOf(error) !== 'ERR_UNKNOWN_FILE_EXTENSION') throw error;
    throw new Error(`${messageOf(error)}. Compile it to JavaScript, and name the result as "main" in package.json`);
  })) as { default?: unknown };
  return validateEngine(module.default);
}

export function statusOf(source: EngineSource, state: EngineStatus['state'], engine?: Engine): EngineStatus {
  if (!engine) return { name: source.label, state, builtIn: source.builtIn };
  const { name, version, description, technique, section, enabledByDefault, options = {} } = engine;
  const traits = { version, description, technique, section, enabledByDefault, options };
  return { name, state, builtIn: source.builtIn, ...traits, scansHashes: engine.scanHashes !== undefined };
}

export function failureOf(source: EngineSource, error: unknown, engine?: Engine): EngineStatus {
  return { ...statusOf(source, 'failed', engine), error: withMissingGrant(messageOf(error), error) };
}

/** Imports the plan's engines and works out their options. It never throws for an engine's fault. */
export async function importEngines(plan: EnginePlan, watch?: LoadWatcher): Promise<EngineSet> {
  const engines: LoadedEngine[] = [];
  const absent: EngineStatus[] = [];
  const inUse = plan.content.filter(({ engine }) => plan.settings[engine]?.enabled !== false);
  const importedKinds = [...new Set(inUse.map(({ kind }) => kind))];
  for (const source of plan.sources) {
    // Not even imported, since switching an engine off is the way out when its import does harm.
    if (plan.settings[source.label]?.enabled === false) {
      absent.push(statusOf(source, 'disabled'));
      continue;
    }
    let engine: Engine | undefined;
    watch?.(source.label);
    try {
      if (plan.broken && Object.hasOwn(plan.broken, source.label)) throw new Error(plan.broken[source.label]);
      const imported = await importEngine(source);
      if (engines.some((other) => other.engine.name === imported.name)) {
        throw new Error(`another engine is already named "${imported.name}"`);
      }
      engine = imported;
      const settings = plan.settings[engine.name] ?? plan.settings[source.label] ?? {};
      if (settings.enabled ?? engine.enabledByDefault ?? true) {
        const options = operatorOptions(engine.options ?? {}, settings.options);
        const content = plan.content.filter((set) => set.engine === imported.name);
        engines.push({ source, engine, options, content, importedKinds });
      } else {
        absent.push(statusOf(source, settings.enabled === false ? 'disabled' : 'optional', engine));
      }
    } catch (error) {
      absent.push(failureOf(source, error, engine));
    }
    watch?.();
  }
  return { engines, absent };
}

async function advance(
  set: EngineSet,
  step: (loaded: LoadedEngine) => Promise<Partial<LoadedEngine>>,
  watch?: LoadWatcher,
): Promise<EngineSet> {
  const engines: LoadedEngine[] = [];
  const absent = [...set.absent];
  for (const loaded of set.engines) {
    watch?.(loaded.source.label);
    try {
      engines.push({ ...loaded, ...(await step(loaded)) });
    } catch (error) {
      absent.push(failureOf(loaded.source, error, loaded.engine));
    }
    watch?.();
  }
  return { engines, absent };
}

/** The step that runs once a host. The clone makes a result that cannot reach a thread fail here, by name. */
export function prepareEngines(set: EngineSet, watch?: LoadWatcher): Promise<EngineSet> {
  const prepare = async ({
    engine,
    options,
    content,
    importedKinds,
  }: LoadedEngine): Promise<Partial<LoadedEngine>> => ({
    shared: structuredClone(await engine.prepare?.({ options, content, importedKinds })),
  });
  return advance(set, prepare, watch);
}

/** The step that runs once a thread. */
export function setUpEngines(set: EngineSet, watch?: LoadWatcher): Promise<EngineSet> {
  const setUp = async ({
    engine,
    options,
    content,
    importedKinds,
    shared,
  }: LoadedEngine): Promise<Partial<LoadedEngine>> => ({
    state: await engine.setup?.({ options, content, importedKinds, shared }),
  });
  return advance(set, setUp, watch);
}

/** All three steps on this thread, with no isolation. */
export async function loadEngines(plan: EnginePlan): Promise<EngineSet> {
  return setUpEngines(await prepareEngines(await importEngines(plan)));
}
