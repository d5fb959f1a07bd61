// The engines of a scan, in the order of their turns.
import type { Engine, OptionValues, Technique } from '../plugin/index.js';
import type { ScanJob } from './job.js';
import { type EngineSet, type EngineStatus, isFailed, type LoadedEngine } from './loader.js';
import { type AnyOptionSpecs, profileOptions } from './options.js';

/** Feeds go first, since they may vouch for the item; unpacking last, so that a bomb cannot starve detection. */
const TURN: Partial<Record<Technique, number>> = { feeds: -2, signatures: -1, unpacking: 1 };
const turnOf = ({ engine }: LoadedEngine): number => (engine.technique && TURN[engine.technique]) ?? 0;

/** An engine with the options of a scan. All have one shape: V8 is slow to read objects as varied as engines' own. */
export interface EngineRun
  extends Pick<Engine, 'name' | 'technique' | 'section' | 'cacheable' | 'runsPer' | 'accepts' | 'scan' | 'scanHashes'> {
  /** Its place among all that are loaded. */
  readonly turn: number;
  readonly specs: AnyOptionSpecs;
  readonly options: OptionValues;
  readonly state: unknown;
}

export interface Lineup {
  readonly runs: readonly EngineRun[];
  readonly disabled: readonly string[];
  readonly failed: readonly EngineStatus[];
}

const runOf = ({ engine, options, state }: LoadedEngine, turn: number): EngineRun => ({
  name: engine.name,
  technique: engine.technique,
  section: engine.section,
  cacheable: engine.cacheable,
  runsPer: engine.runsPer,
  accepts: engine.accepts?.bind(engine),
  scan: engine.scan.bind(engine),
  scanHashes: engine.scanHashes?.bind(engine),
  turn,
  specs: engine.options ?? {},
  options,
  state,
});

const wholeLineups = new WeakMap<EngineSet, Lineup>();

function wholeLineupOf(set: EngineSet): Lineup {
  const lineup = {
    runs: set.engines.toSorted((a, b) => turnOf(a) - turnOf(b)).map(runOf),
    disabled: [...new Set(set.absent.filter(({ state }) => state === 'disabled').map(({ name }) => name))],
    failed: set.absent.filter(isFailed),
  };
  wholeLineups.set(set, lineup);
  return lineup;
}

/** The engines that can look a file up by its hashes, doing only that. */
const hashLookupsOf = (runs: readonly EngineRun[]): EngineRun[] =>
  runs.flatMap((run) =>
    run.scanHashes ? [{ ...run, accepts: undefined, runsPer: 'item', scan: run.scanHashes }] : [],
  );

export function lineupFor({ disabledEngines, engineOptions, oversized }: ScanJob, set: EngineSet): Lineup {
  let { runs, disabled, failed } = wholeLineups.get(set) ?? wholeLineupOf(set);
  if (disabledEngines?.length) {
    const isWanted = ({ name }: { name: string }): boolean => !disabledEngines.includes(name);
    runs = runs.filter(isWanted);
    failed = failed.filter(isWanted);
    disabled = [...new Set([...disabled, ...disabledEngines])];
  }
  if (engineOptions && Object.keys(engineOptions).length > 0) {
    runs = runs.map((run) => {
      const given = engineOptions[run.name];
      return given ? { ...run, options: profileOptions(run.specs, run.options, given) } : run;
    });
  }
  return { runs: oversized ? hashLookupsOf(runs) : runs, disabled, failed };
}
