// A scan from admission to its commit. Every entrance (HTTP, clamd, transfers, workflows) comes through here.

import type { Account } from '../accounts/principal.js';
import type { Clock } from '../base/clock.js';
import type { Owner } from '../base/fairness/owner.js';
import type { Tally } from '../base/tally.js';
import { NOT_FOR_REDACTION } from '../engines/redaction/redactor.js';
import type { Store } from '../store/store.js';
import { type ExamineOptions, type Examiner, failedExamination, type HashedJob } from './examiner.js';
import type { ScanTicket } from './history.js';
import { submissionOfPayload } from './payload.js';
import type { Profiles } from './profiles.js';
import type { Quota } from './quota.js';
import type { Recorder } from './recorder.js';
import { answerOf, type HashedSubmission, jobFor, redactedTextOf, resultOf } from './result.js';
import type { ScanAnswer, ScanResult } from './result-schema.js';
import { newScanId } from './scan-id.js';

export interface ScanCaller extends Pick<ScanTicket, 'requestId' | 'origin' | 'address' | 'source' | 'destination'> {
  readonly account: Account;
  /** Default: the account's default profile. */
  readonly profileId?: string;
  /** The key or user that asks. Without one, the entrance takes its turns as one key. */
  readonly keyId?: string;
}

export const ownerOfScan = ({ account, keyId, origin }: ScanCaller): Owner => ({
  account: account.id,
  key: keyId ?? origin,
});

export interface RunOptions extends ExamineOptions {
  /** Runs in the scan's own commit, for a caller whose record must not part from the scan's. */
  readonly alsoWrite?: (result: ScanResult, json: string) => void;
  /** The caller puts a stopped file in the quarantine, whatever the profile says. */
  readonly holdsItself?: boolean;
  /** Records an Error with this text, and scans nothing. */
  readonly failWith?: string;
}

/** Keeps a stopped file, and runs `record` in the same commit. It runs `record` alone if the file cannot be kept. */
export type UploadKeeper = (
  ticket: ScanTicket,
  submission: HashedSubmission,
  result: ScanResult,
  record: () => void,
) => Promise<void>;

export interface ScannerParts {
  readonly store: Store;
  readonly profiles: Profiles;
  readonly quota: Quota;
  readonly examiner: Examiner;
  readonly recorder: Recorder;
  readonly metrics: Tally;
  readonly clock: Clock;
}

export class Scanner {
  /** Set by the wiring, since the quarantine scans too. */
  keeper: UploadKeeper | undefined;
  readonly #parts: ScannerParts;

  constructor(parts: ScannerParts) {
    this.#parts = parts;
  }

  /** Resolves once a scan would no longer wait for engines to load. */
  enginesLoaded(): Promise<void> {
    return this.#parts.examiner.enginesLoaded();
  }

  /** Checks the profile and the quota, and holds one credit, which the caller must release. */
  admit({ account, profileId, requestId, origin, address, source, destination }: ScanCaller): ScanTicket {
    const { profiles, quota, clock } = this.#parts;
    const createdAt = clock();
    const ticket = {
      scanId: newScanId(createdAt),
      accountId: account.id,
      profileId: profiles.idOf(account.id, profileId),
      requestId,
      origin,
      address,
      source,
      destination,
      createdAt,
    };
    quota.assertLeft(account);
    quota.hold(account.id);
    return ticket;
  }

  /** Scans, and resolves once the result is on disk. The caller has checked the size, and owns any spooled file. */
  async scan(
    caller: ScanCaller,
    submission: HashedSubmission,
    options: Omit<RunOptions, 'owner'> = {},
  ): Promise<ScanAnswer> {
    const ticket = this.admit(caller);
    try {
      const { signal, bypassLimit, alsoWrite, holdsItself, failWith } = options;
      const owner = ownerOfScan(caller);
      return await this.run(caller.account, ticket, submission, {
        owner,
        signal,
        bypassLimit,
        alsoWrite,
        holdsItself,
        failWith,
      });
    } finally {
      this.#parts.quota.release(ticket.accountId);
    }
  }

  /** Redacts a text whose parts have been scanned, so nothing is recorded or charged. Undefined if it cannot. */
  async redact(caller: ScanCaller, text: string, signal: AbortSignal): Promise<string | undefined> {
    const { account, profileId } = caller;
    const profile = this.#parts.profiles.resolve(account.id, profileId);
    const submission = submissionOfPayload({ payload: text, redact: true });
    const disabledEngines = [...profile.disabledEngines, ...NOT_FOR_REDACTION];
    const job = { ...jobFor(submission, { ...profile, disabledEngines }), sha256: submission.sha256 };
    return redactedTextOf(await this.#parts.examiner.examine(account.id, job, { signal, owner: ownerOfScan(caller) }));
  }

  /** The rest of a scan that has been admitted. When `signal` aborts, nothing is recorded or charged. */
  async run(
    account: Account,
    ticket: ScanTicket,
    submission: HashedSubmission,
    options: RunOptions,
  ): Promise<ScanAnswer> {
    const { store, profiles, examiner, recorder, metrics, clock } = this.#parts;
    const startedAt = clock();
    const profile = profiles.resolve(account.id, ticket.profileId);
    const job = jobFor(submission, profile) as HashedJob;
    const examination = options.failWith
      ? failedExamination(job, options.failWith)
      : await examiner.examine(account.id, job, options);
    options.signal?.throwIfAborted();
    const { scanId, requestId } = ticket;
    const result = resultOf(examination, submission, profile, { scanId, requestId, startedAt, endedAt: clock() });
    const record = (): void => {
      const json = JSON.stringify(result);
      recorder.record(account, profile, ticket, result, json, 'error' in examination ? {} : examination);
      options.alsoWrite?.(result, json);
    };
    const isStopped = result.safetyScore.recommendedAction !== 'Allow';
    // Payloads are never kept, and of an oversized file there is only the start.
    const isWhole = submission.scanType === 'file' && !submission.oversized;
    const keeper = profile.quarantineUploads && isStopped && isWhole && !options.holdsItself && this.keeper;
    await (keeper ? keeper(ticket, submission, result, record) : store.write(record, options.owner));
    metrics.scanRecorded(ticket.origin, result.safetyScore, result.scanTimeMs);
    return answerOf(result, examination);
  }
}
