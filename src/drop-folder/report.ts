// The report on a batch of files, from the drop folder or from `sallyport scan --report`. docs/drop-folder.md has its fields.
import { hostname } from 'node:os';
import { toIso } from '../base/clock.js';
import { VERSION } from '../base/package.js';
import { SECOND_MS } from '../base/units.js';
import type { CatalogueEntry, ContentCatalogue, Generation } from '../content/content-catalogue.js';
import type { EngineStatus } from '../engines/loader.js';
import type { ScanPool } from '../engines/pool/pool.js';
import type { ContentSet } from '../plugin/index.js';
import { reasonToStop } from '../scans/monitor-mode.js';
import type { ResultFinding, ScanResult } from '../scans/result-schema.js';
import type { Action, ThreatLevel } from '../scoring/verdict.js';

export const REPORT_FORMAT = 'sallyport-report';
const MAX_FINDINGS = 20;

/** What the files were scanned with. */
export interface Versions {
  readonly version: string;
  readonly profile: string | null;
  readonly engines: readonly Pick<EngineStatus, 'name' | 'version' | 'state'>[];
  readonly content: {
    readonly generation: number;
    readonly sets: readonly Pick<CatalogueEntry, 'id' | 'name' | 'kind' | 'entries' | 'importedAt' | 'signedBy'>[];
  };
}

interface UnscannedEntry {
  readonly path: string;
  /** Only in the drop folder. */
  readonly outcome?: 'delivered' | 'held' | 'released' | 'left';
  /** Why it was not scanned, or was left in in/. */
  readonly problem?: string;
}

export interface ScannedEntry extends UnscannedEntry {
  readonly size: number;
  readonly sha256: string;
  readonly fileType?: string;
  readonly scanId: string | null;
  readonly scannedAt?: string;
  readonly threatLevel: ThreatLevel;
  readonly recommendedAction: Action;
  readonly actionIfEnforced?: Action;
  /** Why it is not allowed, or would not be if the profile enforced. */
  readonly reason: string | null;
  readonly findings: readonly Pick<ResultFinding, 'engine' | 'rule' | 'severity' | 'path' | 'description'>[];
  /** Its path in out/. */
  readonly deliveredAs?: string;
  readonly quarantineId?: string;
}

export type ReportEntry = UnscannedEntry | ScannedEntry;

export interface Report extends Versions {
  readonly format: typeof REPORT_FORMAT;
  readonly host: string;
  readonly sources: readonly string[];
  readonly startedAt: string;
  readonly endedAt: string;
  readonly summary: Readonly<Record<'files' | Action | 'notScanned', number>>;
  readonly files: readonly ReportEntry[];
}

export const isScanned = (entry: ReportEntry): entry is ScannedEntry => 'sha256' in entry;

/** Of what the pool has loaded, which lags behind the catalogue just after an import. */
export function versionsOf(
  profile: string | null,
  { engines = [], plan }: Pick<ScanPool, 'engines' | 'plan'>,
  catalogue: ContentCatalogue,
): Versions {
  const listed = (sets: readonly ContentSet[] = []): string => sets.map(({ directory }) => directory).join();
  const isLoaded = ({ sets }: Generation): boolean => listed(catalogue.located(sets)) === listed(plan?.content);
  const current = catalogue.current();
  const earlier = isLoaded(current) ? [] : [...catalogue.lineage(current), catalogue.before(current)];
  const { generation, sets } = earlier.find((it) => it && isLoaded(it)) ?? current;
  return {
    version: VERSION,
    profile,
    engines: engines
      .filter(({ state }) => state !== 'optional')
      .map(({ name, version, state }) => ({ name, version, state })),
    content: {
      generation,
      sets: sets.map(({ id, name, kind, entries, importedAt, signedBy }) => ({
        id,
        name,
        kind,
        entries,
        importedAt,
        signedBy,
      })),
    },
  };
}

export function entryOf(path: string, result: ScanResult): ScannedEntry {
  const { size, hash: sha256, fileType, scanId, timestamp } = result;
  const { threatLevel, recommendedAction, actionIfEnforced } = result.safetyScore;
  return {
    ...{ path, size, sha256, fileType, scanId, scannedAt: toIso(timestamp * SECOND_MS) },
    ...{ threatLevel, recommendedAction, actionIfEnforced, reason: reasonToStop(result) },
    findings: result.findings
      .filter(({ severity }) => severity !== 'info')
      .slice(0, MAX_FINDINGS)
      .map(({ engine, rule, severity, path, description }) => ({ engine, rule, severity, path, description })),
  };
}

export function reportOf(
  { sources, startedAt, endedAt }: { sources: readonly string[]; startedAt: number; endedAt: number },
  versions: Versions,
  entries: readonly ReportEntry[],
): Report {
  const summary = { files: entries.length, Allow: 0, Review: 0, Block: 0, notScanned: 0 };
  for (const entry of entries) summary[isScanned(entry) ? entry.recommendedAction : 'notScanned']++;
  return {
    ...{ format: REPORT_FORMAT, host: hostname(), sources, startedAt: toIso(startedAt), endedAt: toIso(endedAt) },
    summary,
    ...versions,
    files: entries.toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path)),
  };
}
