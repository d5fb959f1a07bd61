// Takes each pending file to a verdict. The queue is the table, so a restart resumes it.

import type { Accounts } from '../../accounts/accounts.js';
import { codeOf, messageOf, Refusal } from '../../base/errors.js';
import { FairRunner } from '../../base/fairness/fair-runner.js';
import type { Owner } from '../../base/fairness/owner.js';
import type { Logger } from '../../base/log.js';
import { MB, SECOND_MS } from '../../base/units.js';
import { Attempts } from '../../scans/attempts.js';
import { reasonToStop } from '../../scans/monitor-mode.js';
import { hashOversized } from '../../scans/oversized.js';
import type { ScanResult } from '../../scans/result-schema.js';
import type { Scanner } from '../../scans/scanner.js';
import type { Spool, Spooled } from '../../store/spool.js';
import { storageFaultOf } from '../../store/storage-faults.js';
import type { Store } from '../../store/store.js';
import type { Alerts, NewAlert } from '../alerts.js';
import type { FileContents } from './file-contents.js';
import type { FileRecords, FileRow } from './file-records.js';

const RETRY_MS = 2 * SECOND_MS;
const OUT_OF_DESCRIPTORS = ['EMFILE', 'ENFILE'];

export interface FileScanParts {
  readonly store: Store;
  readonly spool: Spool;
  readonly accounts: Accounts;
  readonly scanner: Scanner;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly alerts: Alerts;
  readonly log: Logger;
  readonly concurrency: number;
}

export function alertOn(
  file: Pick<FileRow, 'name' | 'sha256' | 'scan_id' | 'threat_level' | 'reason'>,
  isHeld: boolean,
  id?: string,
): NewAlert {
  return {
    type: isHeld ? 'file_held' : 'file_not_held',
    severity: file.threat_level === 'Malicious' ? 'critical' : 'warning',
    message: `The file ${file.name} ${isHeld ? 'is' : 'would have been'} held. ${file.reason}`,
    subject: file.sha256,
    details: { transferId: id, scanId: file.scan_id, threatLevel: file.threat_level },
  };
}

export class FileScans {
  readonly #parts: FileScanParts;
  readonly #runner: FairRunner;
  readonly #attempts: Attempts;
  #isStopped = false;

  constructor(parts: FileScanParts) {
    this.#parts = parts;
    this.#attempts = new Attempts(parts.store, parts.scanner, 'files');
    this.#runner = new FairRunner(parts.concurrency, 1);
  }

  setConcurrency(concurrency: number): void {
    this.#runner.setConcurrency(concurrency);
  }

  resume(): void {
    const sql = "SELECT id, account_id FROM files WHERE status = 'pending' ORDER BY seq";
    for (const { id, account_id } of this.#parts.store.all<FileRow>(sql)) this.enqueue({ account: account_id }, id);
  }

  enqueue(owner: Owner, id: string): void {
    void this.#runner.run(owner, async () => {
      if (this.#isStopped) return;
      try {
        await this.#parts.contents.use(id, () => this.#attempt(id));
      } catch (error) {
        if (this.#isStopped) return;
        this.#parts.log.error({ transferId: id, reason: messageOf(error) }, 'a transfer will be scanned again');
        setTimeout(() => this.enqueue(owner, id), RETRY_MS).unref();
      }
    });
  }

  /** Starts no more scans, and resolves when the running ones have ended or been cut off. */
  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#runner.idle();
  }

  async #attempt(id: string): Promise<void> {
    const file = this.#parts.records.find(id);
    if (file?.status !== 'pending') return;
    const giveUp = (why: string): Promise<void> => this.#giveUp(file, why);
    const scan = (): Promise<void> =>
      this.#scan(file).catch((error: unknown) => {
        if (error instanceof Refusal && error.status < 500) return giveUp(error.message);
        throw error;
      });
    await this.#attempts.make(file, scan, giveUp);
  }

  async #scan(file: FileRow): Promise<void> {
    const { accounts, scanner, spool, contents } = this.#parts;
    const account = accounts.find(file.account_id);
    if (!account) return;
    const maxBytes = account.plan.maxFileSizeMb * MB;
    let plain: Spooled;
    try {
      const chunks = contents.sealed.read(file.id);
      // Any other file was within the limit when it came.
      const isOversized = file.kind === 'dropped' && file.size > maxBytes;
      plain = await (isOversized ? hashOversized(chunks, maxBytes) : spool.take(chunks, file.size));
    } catch (error) {
      if (storageFaultOf(error) || OUT_OF_DESCRIPTORS.includes(String(codeOf(error)))) throw error;
      return this.#giveUp(file, 'its stored content is missing or damaged.');
    }
    const alsoWrite = (result: ScanResult): void => this.#settle(file, reasonToStop(result), result);
    try {
      const { request_id: requestId, origin, source, profile_id: profileId, name } = file;
      // Its sender sent it once, so a rescan must not count towards blocking that address.
      const address = file.scan_id ? null : file.address;
      await scanner.scan(
        { account, requestId, origin, source, address: address ?? undefined, profileId: profileId ?? undefined },
        { ...plain, scanType: 'file', name, mediaType: file.media_type ?? undefined },
        { bypassLimit: true, holdsItself: true, alsoWrite },
      );
    } finally {
      await spool.discard(plain);
    }
  }

  #giveUp(file: FileRow, why: string): Promise<void> {
    return this.#parts.store.write(() => this.#settle(file, `The scan could not run: ${why}`));
  }

  /** Inside a write. A file with a `reason` is held, except in monitor mode. An upload has nowhere to go, and stays. */
  #settle(file: FileRow, reason: string | null, result?: ScanResult): void {
    const { store, records, alerts } = this.#parts;
    const threatLevel = result?.safetyScore.threatLevel ?? 'Error';
    const scanId = result?.scanId ?? null;
    const sql = "UPDATE files SET scan_id = ?, threat_level = ?, reason = ? WHERE id = ? AND status = 'pending'";
    if (store.run(sql, scanId, threatLevel, reason, file.id).changes === 0) return;
    const isHeld = reason !== null && result?.mode !== 'monitor';
    const judged = { ...file, scan_id: scanId, threat_level: threatLevel, reason };
    records.setStatus(judged, isHeld || file.kind === 'upload' ? 'held' : 'available');
    if (reason === null || file.kind === 'upload') return;
    alerts.raise(file.account_id, {
      ...alertOn(judged, isHeld, file.id),
      entity: store.get<{ id: string; name: string }>('SELECT id, name FROM entities WHERE no = ?', file.source_no),
    });
  }
}
