// Scans the targets of `sallyport scan` through a pool of its own.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { MAX_FILE_SIZE_MB } from '../accounts/plan-limits.js';
import { createPool } from '../app/scanner.js';
import type { Settings } from '../app/settings.js';
import { createLogger } from '../base/log.js';
import { OPTIMISE_LATER } from '../base/processes/v8-flags.js';
import { MB } from '../base/units.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import { entryOf, type ReportEntry, reportOf, versionsOf } from '../drop-folder/report.js';
import type { ScanPool } from '../engines/pool/pool.js';
import { ScanFailure } from '../engines/pool/scan-failure.js';
import { decodeText } from '../formats/encoding.js';
import { failedExamination } from '../scans/examiner.js';
import { hashOversized } from '../scans/oversized.js';
import { contextOf, MAX_PAYLOAD_BYTES } from '../scans/payload.js';
import { answerOf, type Examination, jobFor, resultOf, type ScanPolicy, type Submission } from '../scans/result.js';
import type { ScanAnswer } from '../scans/result-schema.js';
import { chunksOf } from '../store/spool.js';
import { EXIT_ERROR, EXIT_FOUND, printable } from './command.js';
import { ScanOutput } from './scan-output.js';
import type { ReportPaths } from './scan-report.js';
import { findTargets, reasonOf, STANDARD_INPUT, type Target } from './scan-targets.js';

/** Results are printed in order, so this many scans for each thread may run ahead of the one that is awaited. */
const READ_AHEAD = 256;
/** Nobody waits for one file's answer, so many small files wait where the threads can take them. */
const SCANS_PER_THREAD = 96;

export interface ScanRun extends Pick<Submission, 'scanType' | 'kind' | 'context' | 'redact'> {
  readonly paths: readonly string[];
  readonly policy: ScanPolicy & { readonly name?: string };
  readonly report?: ReportPaths;
  readonly asJson: boolean;
}

const maxBytesOf = (scanType: Submission['scanType']): number =>
  scanType === 'payload' ? MAX_PAYLOAD_BYTES : MAX_FILE_SIZE_MB * MB;

/** For what the scan host cannot be given as it lies: a stream, or a file above the size limit. */
async function readTarget(
  { path, location, size }: Target,
  scanType: Submission['scanType'],
): Promise<Pick<Submission, 'source' | 'size' | 'sha256' | 'oversized'>> {
  const maxBytes = maxBytesOf(scanType);
  const assertFits = (bytes: number): void => {
    if (bytes > maxBytes) throw new Error(`larger than the limit of ${maxBytes / MB} MB, and not scanned`);
  };
  if (size !== undefined && scanType === 'file') return hashOversized(chunksOf({ path: location }), maxBytes);
  assertFits(size ?? 0);
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of (path === STANDARD_INPUT
    ? process.stdin
    : createReadStream(location)) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    length += chunk.length;
    assertFits(length);
  }
  return { size: length, source: { bytes: Buffer.concat(chunks) } };
}

export async function readContextFile(path: string): Promise<Submission['context']> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new Error(`--context ${path}: ${reasonOf(error)}`);
  });
  return contextOf(decodeText(bytes));
}

/** Threads hash what they scan, so this is needed only for content that got no report. */
async function hashOf({ source, sha256 }: Submission): Promise<string> {
  if (sha256) return sha256;
  const digest = createHash('sha256');
  for await (const chunk of chunksOf(source)) digest.update(chunk);
  return digest.digest('hex');
}

async function scanTarget(
  pool: ScanPool,
  target: Target,
  { scanType, kind, context, redact, policy }: ScanRun,
): Promise<ScanAnswer> {
  const { source, size, sha256, oversized } =
    target.size !== undefined && target.size <= maxBytesOf(scanType)
      ? { source: { path: target.location }, size: target.size }
      : await readTarget(target, scanType);
  const name = target.path === STANDARD_INPUT ? '' : basename(target.path);
  const submission = { scanType, name, source, size, sha256, oversized, kind, context, redact };
  const queuedAt = Date.now();
  let examination: Examination;
  try {
    examination = await pool.scan(Object.assign(jobFor(submission, policy), { isUnrecorded: true }), {
      bypassLimit: true,
    });
  } catch (error) {
    if (!(error instanceof ScanFailure)) throw error;
    examination = failedExamination({ size: submission.size, sha256: await hashOf(submission) }, error.message);
  }
  const scanId = randomUUID();
  const endedAt = Date.now();
  // Waiting behind the other files of a run is no part of this one's time.
  const startedAt = 'work' in examination ? endedAt - examination.work.ms : queuedAt;
  return answerOf(
    resultOf(examination, submission, policy, { scanId, requestId: scanId, startedAt, endedAt }),
    examination,
  );
}

/** Returns the exit code. */
export async function runScan(settings: Settings, run: ScanRun): Promise<number> {
  for (const flag of OPTIMISE_LATER) setFlagsFromString(flag);
  const { files, errors, skipped } = findTargets(run.paths);
  if (run.redact && !run.asJson && files.length > 1)
    throw new Error('--redact prints one text. For several, add --json.');
  const threads = Math.max(1, Math.min(settings.threads, files.length));
  const pool = createPool(
    { ...settings, threads, reservedThreads: 0, scansPerThread: SCANS_PER_THREAD },
    createLogger('silent'),
  );
  const output = new ScanOutput(files.length + errors.length, run);
  const startedAt = Date.now();
  const entries: ReportEntry[] | undefined = run.report && [];
  const onResult = (path: string, result: ScanAnswer): void => {
    entries?.push(entryOf(path, result));
    output.result(path, result);
  };
  const onError = (path: string, reason: string): void => {
    entries?.push({ path, problem: reason });
    output.error(path, reason);
  };
  try {
    const failed = files.length > 0 ? (await pool.ready()).filter(({ state }) => state === 'failed') : [];
    const { problem } = pool.confinement;
    if (problem && settings.confine) output.warn(problem);
    for (const { name, error } of failed) output.warn(`the engine ${name} failed to load: ${error}`);
    for (const { path, reason } of errors) onError(path, reason);
    const ahead: Promise<() => void>[] = [];
    for (const target of files) {
      ahead.push(
        scanTarget(pool, target, run).then(
          (result) => () => onResult(target.path, result),
          (error: unknown) => () => onError(target.path, reasonOf(error)),
        ),
      );
      if (ahead.length >= READ_AHEAD * threads) (await ahead.shift())?.();
    }
    for (const printing of ahead) (await printing)();
    output.finish(skipped.length);
    if (run.report && entries) {
      for (const path of skipped) entries.push({ path, problem: 'a link or a special file, which is not followed' });
      const sources = run.paths.map((path) => (path === STANDARD_INPUT ? path : resolve(path)));
      const versions = versionsOf(run.policy.name ?? null, pool, new ContentCatalogue(settings.dataDir));
      const { writeReport } = await import('./scan-report.js');
      await writeReport(run.report, reportOf({ sources, startedAt, endedAt: Date.now() }, versions, entries));
      if (!run.asJson && !run.redact) console.log(printable(`Report: ${run.report.json} and ${run.report.html}`));
    }
    if (output.errors > 0) return EXIT_ERROR;
    return output.counts.Review + output.counts.Block > 0 ? EXIT_FOUND : 0;
  } finally {
    output.clearProgress();
    await pool.close();
  }
}
