// The real engines, walk and scoring on the calling thread: for evaluations and tests, which want no pool in between.
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ScanReport } from '../base/scan-report.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import type { ImportOutcome } from '../content/import.js';
import { type Budgets, DEFAULT_BUDGETS, sentBy } from '../engines/job.js';
import { loadEngines } from '../engines/loader.js';
import { builtInSources, type EngineSource } from '../engines/sources.js';
import { walk } from '../engines/walk.js';
import type { OptionValues } from '../plugin/index.js';
import { importWithEngines } from './import-content.js';
import { answerOf, jobFor, resultOf, type ScanPolicy, type Submission } from './result.js';
import type { ScanAnswer } from './result-schema.js';

export interface InProcessOptions {
  /** Names of built-in engines, or other sources. Default: every built-in engine. */
  readonly engines?: readonly (string | EngineSource)[];
  /** Paths to import first; `kind` is what `import --as` takes. */
  readonly imports?: readonly (string | { readonly path: string; readonly kind: string })[];
  readonly options?: Readonly<Record<string, OptionValues>>;
  readonly budgets?: Partial<Budgets>;
  /** Where imports are kept. Default: the system's temporary folder. */
  readonly scratch?: string;
}

export interface PayloadOptions extends Pick<Submission, 'kind' | 'context' | 'redact'> {
  readonly label?: string;
  readonly callerId?: string;
  readonly profile?: ScanPolicy;
}

/** A result, with the work that went into it. */
export type MeasuredResult = ScanAnswer & Pick<ScanReport, 'work'>;

export interface InProcessScanner {
  readonly reports: readonly ImportOutcome[];
  file(content: Uint8Array | string, name?: string, profile?: ScanPolicy): Promise<MeasuredResult>;
  payload(content: Uint8Array | string, options?: PayloadOptions): Promise<MeasuredResult>;
  /** Deletes what was imported. */
  close(): Promise<void>;
}

function chooseSources(wanted: InProcessOptions['engines']): EngineSource[] {
  const builtIn = builtInSources();
  if (!wanted) return builtIn;
  return wanted.map((entry) => {
    const source = typeof entry === 'string' ? builtIn.find(({ label }) => label === entry) : entry;
    if (!source) throw new Error(`There is no built-in engine named ${entry}.`);
    return source;
  });
}

/** Throws when an engine does not load. */
export async function openInProcessScanner(setup: InProcessOptions = {}): Promise<InProcessScanner> {
  const sources = chooseSources(setup.engines);
  const settings = Object.fromEntries([
    ...(setup.engines ? sources : []).map(({ label }) => [label, { enabled: true }] as const),
    ...Object.entries(setup.options ?? {}).map(([name, options]) => [name, { enabled: true, options }] as const),
  ]);
  const folder = setup.imports?.length
    ? await mkdtemp(join(setup.scratch ?? tmpdir(), 'sallyport-content-'))
    : undefined;
  const close = async (): Promise<void> => (folder ? rm(folder, { recursive: true, force: true }) : undefined);
  const catalogue = folder ? new ContentCatalogue(folder) : undefined;
  const reports: ImportOutcome[] = [];
  try {
    for (const entry of setup.imports ?? []) {
      const request = typeof entry === 'string' ? { paths: [entry] } : { paths: [entry.path], kind: entry.kind };
      reports.push(...(await importWithEngines(catalogue as ContentCatalogue, { sources, settings }, request)));
    }
    const set = await loadEngines({ sources, settings, content: catalogue?.located() ?? [] });
    const failed = set.absent.find(({ state }) => state === 'failed');
    if (failed) throw new Error(`The engine ${failed.name} failed to load: ${failed.error}`);
    const budgets = { ...DEFAULT_BUDGETS, ...setup.budgets };

    const scan = async (
      content: Uint8Array | string,
      about: Omit<Submission, 'source' | 'size'>,
      policy: ScanPolicy = {},
      callerId?: string,
    ): Promise<MeasuredResult> => {
      const startedAt = Date.now();
      const bytes = Buffer.isBuffer(content) ? content : Buffer.from(content);
      const job = jobFor({ ...about, source: { bytes }, size: bytes.length }, policy);
      const report = await walk(bytes, { ...sentBy(callerId, job), isProfiled: true }, set, budgets);
      const scanId = randomUUID();
      const identity = { scanId, requestId: scanId, startedAt, endedAt: Date.now() };
      return { ...answerOf(resultOf(report, about, policy, identity), report), work: report.work };
    };
    return {
      reports,
      close,
      file: (content, name = '', profile) => scan(content, { name, scanType: 'file' }, profile),
      payload: (content, { label = '', kind, context, redact, profile, callerId } = {}) =>
        scan(
          content,
          { name: label, scanType: 'payload', isText: typeof content === 'string', kind, context, redact },
          profile,
          callerId,
        ),
    };
  } catch (error) {
    await close();
    throw error;
  }
}
