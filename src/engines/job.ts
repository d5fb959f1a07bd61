import type { FileHashes } from '../base/scan-report.js';
import { KB, MB, SECOND_MS } from '../base/units.js';
import type { OptionValues, ScanRequest } from '../plugin/index.js';

/** One scan, as the pool takes it. */
export interface ScanJob {
  /** Large files travel as a path; small ones and all payloads in memory. */
  readonly source: { readonly path: string | Buffer } | { readonly bytes: Uint8Array };
  readonly name: string;
  readonly size: number;
  readonly sha256?: string;
  /** The caller sent characters, and `source` is their UTF-8. */
  readonly isText?: boolean;
  /** What the caller says it is. */
  readonly mediaType?: string;
  /** For a file above the size limit. `source` is then only its first bytes, and no engine reads it. */
  readonly oversized?: { readonly md5: string; readonly sha1: string; readonly limitMb: number };
  /** Files from history, to be looked up in place of a scan. */
  readonly lookUp?: readonly FileHashes[];
  readonly request: ScanRequest;
  readonly allowedTypes?: readonly string[];
  readonly deniedTypes?: readonly string[];
  /** No history will be kept, so the report leaves out what only that needs: members, MD5 and SHA-1. */
  readonly isUnrecorded?: boolean;
  /** The report gives each engine's time. */
  readonly isProfiled?: boolean;
  readonly disabledEngines?: readonly string[];
  readonly engineOptions?: Readonly<Record<string, OptionValues>>;
  /** The caller's own deadline, in epoch milliseconds. */
  readonly answerBy?: number;
  /** Set by the supervisor. The scan passes those that wait in the host, and may have a reserved thread. */
  readonly priority?: Priority;
}

/** Tells the engines who sent a payload. A file's report is the same for everybody. */
export function sentBy(callerId: string | undefined, job: ScanJob): ScanJob {
  return job.request.scanType === 'payload' ? { ...job, request: { ...job.request, callerId } } : job;
}

/** Whether the scan's whole account has no thread, or only its key. */
export type Priority = 'account' | 'key';

export interface Budgets {
  readonly maxDepth: number;
  readonly maxMembers: number;
  /** All nested content together. */
  readonly maxUnpackedMb: number;
  readonly maxMemberMb: number;
  /** For each 10 MB of submitted content, or part of it. */
  readonly scanTimeoutMs: number;
}

export const DEFAULT_BUDGETS: Budgets = {
  maxDepth: 16,
  maxMembers: 100_000,
  maxUnpackedMb: 1536,
  maxMemberMb: 512,
  scanTimeoutMs: 30 * SECOND_MS,
};

/** Any file may unpack to this much, and further in proportion to its size, so a tiny bomb is stopped early. */
const BASE_UNPACKED_BYTES = 256 * MB;
const MAX_EXPANSION_RATIO = 100;

/** How long engines get to stop by themselves once the time is up. */
export const GRACE_MS = SECOND_MS;

export function unpackedBytesAllowed(budgets: Budgets, size: number): number {
  return Math.min(budgets.maxUnpackedMb * MB, BASE_UNPACKED_BYTES + size * MAX_EXPANSION_RATIO);
}

export function timeAllowedMs(budgets: Budgets, size: number): number {
  return budgets.scanTimeoutMs * Math.max(1, Math.ceil(size / (10 * MB)));
}

/** Either takes a thread some tens of milliseconds. */
const LARGE_FILE_BYTES = MB;
const LARGE_TEXT_BYTES = 64 * KB;

const LARGE_SCAN_MS = 50;
/** As multiples of a large scan's least size. A reserved thread must soon be free again. */
const MAX_PRIORITY_SIZE: Readonly<Record<Priority, number>> = { account: 16, key: 2 };

type Sized = Pick<ScanJob, 'size' | 'request'>;

const relativeSize = ({ size, request }: Sized): number =>
  size / (request.scanText ? LARGE_TEXT_BYTES : LARGE_FILE_BYTES);

export const isLarge = (job: Sized): boolean => relativeSize(job) > 1;

export const estimatedMs = (job: ScanJob): number => 1 + relativeSize(job) * LARGE_SCAN_MS;

export const fitsPriority = (job: ScanJob, priority: Priority): boolean =>
  relativeSize(job) <= MAX_PRIORITY_SIZE[priority];
