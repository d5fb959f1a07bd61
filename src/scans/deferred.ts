// Scans that are answered before they run. The queue is a table and the files lie beside it, so a restart resumes them.
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Accounts } from '../accounts/accounts.js';
import { Deletions } from '../base/backup-hold.js';
import { toIso } from '../base/clock.js';
import { messageOf, unavailable } from '../base/errors.js';
import { FairRunner } from '../base/fairness/fair-runner.js';
import type { Owner } from '../base/fairness/owner.js';
import type { Logger } from '../base/log.js';
import { MB, SECOND_MS } from '../base/units.js';
import type { Spool, Spooled } from '../store/spool.js';
import type { Store } from '../store/store.js';
import { Attempts } from './attempts.js';
import type { ScanTicket } from './history.js';
import type { Quota } from './quota.js';
import { ownerOfScan, type ScanCaller, type Scanner } from './scanner.js';

/** A larger upload is deferred unless the caller asks to wait. */
export const AUTO_DEFER_BYTES = 25 * MB;
const RETRY_MS = 2 * SECOND_MS;

/** The files that a backup needs. */
export const PENDING_FILES = { folder: 'pending', idsSql: 'SELECT id FROM pending_scans' };

export const pendingScanSchema = z
  .object({
    scanId: z.uuid(),
    requestId: z.string(),
    status: z.literal('pending'),
    filename: z.string(),
    createdAt: z.string(),
  })
  .meta({ id: 'PendingScan' });

interface Row {
  readonly id: string;
  readonly account_id: string;
  readonly request_id: string;
  readonly profile_id: string;
  readonly origin: ScanTicket['origin'];
  readonly address: string | null;
  readonly name: string;
  readonly media_type: string | null;
  readonly hash: string;
  readonly size: number;
  readonly attempts: number;
  readonly created_at: number;
}

export interface DeferredParts {
  readonly dataDir: string;
  readonly store: Store;
  readonly spool: Spool;
  readonly accounts: Accounts;
  readonly quota: Quota;
  readonly scanner: Scanner;
  readonly log: Logger;
  /** How many run at once, until `setConcurrency` says otherwise. */
  readonly concurrency: number;
  /** How many an account may have pending. */
  readonly limit: number;
}

const ticketOf = (row: Row): ScanTicket => ({
  scanId: row.id,
  accountId: row.account_id,
  requestId: row.request_id,
  profileId: row.profile_id,
  origin: row.origin,
  address: row.address ?? undefined,
  createdAt: row.created_at,
});

export class DeferredScans {
  readonly #parts: DeferredParts;
  readonly #folder: string;
  readonly #deletions: Deletions;
  readonly #attempts: Attempts;
  readonly #runner: FairRunner;
  #isStopped = false;

  constructor(parts: DeferredParts) {
    this.#parts = parts;
    this.#runner = new FairRunner(parts.concurrency, 1);
    this.#attempts = new Attempts(parts.store, parts.scanner, 'pending_scans');
    this.#folder = join(parts.dataDir, PENDING_FILES.folder);
    this.#deletions = new Deletions(parts.dataDir);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  /** Takes up what an earlier process acknowledged, and deletes files that it had not. */
  resume(): void {
    const rows = this.#parts.store.all<Row>('SELECT * FROM pending_scans ORDER BY seq');
    const known = new Set(rows.map(({ id }) => id));
    for (const name of readdirSync(this.#folder)) if (!known.has(name)) void this.#discard(name);
    for (const row of rows) {
      this.#parts.quota.hold(row.account_id);
      this.#enqueue({ account: row.account_id }, row.id);
    }
  }

  /** Resolves once the file and its place in the queue are on disk. */
  async defer(
    caller: ScanCaller,
    file: Spooled & { readonly name: string; readonly mediaType?: string },
  ): Promise<ScanTicket> {
    const { store, spool, scanner, quota, limit } = this.#parts;
    const ticket = scanner.admit(caller);
    const { scanId, accountId, requestId, profileId, origin, address = null, createdAt } = ticket;
    try {
      await spool.keep(file, this.#pathOf(scanId));
      await store.write(() => {
        if (store.count('SELECT count(*) FROM pending_scans WHERE account_id = ?', accountId) >= limit) {
          throw unavailable('queue_full', `The account has ${limit} deferred scans pending. Try again later.`, 10);
        }
        const values = [scanId, accountId, requestId, profileId, origin, address, file.name, file.sha256, file.size];
        store.run(
          'INSERT INTO pending_scans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?)',
          ...values,
          createdAt,
          file.mediaType ?? null,
        );
      });
    } catch (error) {
      quota.release(accountId);
      await rm(this.#pathOf(scanId), { force: true });
      throw error;
    }
    this.#enqueue(ownerOfScan(caller), scanId);
    return ticket;
  }

  find(accountId: string, scanId: string): z.infer<typeof pendingScanSchema> | undefined {
    const row = this.#parts.store.get<Row>(
      'SELECT * FROM pending_scans WHERE id = ? AND account_id = ?',
      scanId,
      accountId,
    );
    return (
      row && {
        scanId,
        requestId: row.request_id,
        status: 'pending',
        filename: row.name,
        createdAt: toIso(row.created_at),
      }
    );
  }

  setConcurrency(concurrency: number): void {
    this.#runner.setConcurrency(concurrency);
  }

  /** Starts no more scans, and resolves when the running ones have ended or been cut off. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#runner.idle();
  }

  #pathOf(scanId: string): string {
    return join(this.#folder, scanId);
  }

  #enqueue(owner: Owner, scanId: string): void {
    void this.#runner.run(owner, () => this.#finish(owner, scanId));
  }

  async #finish(owner: Owner, scanId: string): Promise<void> {
    if (this.#isStopped) return;
    const { quota, log } = this.#parts;
    try {
      await this.#scan(owner, scanId);
    } catch (error) {
      if (this.#isStopped) return;
      log.error({ scanId, reason: messageOf(error) }, 'a deferred scan will be tried again');
      setTimeout(() => this.#enqueue(owner, scanId), RETRY_MS).unref();
      return;
    }
    quota.release(owner.account);
    await this.#discard(scanId);
  }

  /** What cannot be deleted now is deleted at the next start. */
  #discard(scanId: string): Promise<void> {
    return this.#deletions.remove(this.#pathOf(scanId)).catch(() => {});
  }

  async #scan(owner: Owner, scanId: string): Promise<void> {
    const { store, accounts, scanner } = this.#parts;
    const row = store.get<Row>('SELECT * FROM pending_scans WHERE id = ?', scanId);
    const account = row && accounts.find(row.account_id);
    if (!row || !account) return;
    const path = this.#pathOf(scanId);
    const file = { name: row.name, mediaType: row.media_type ?? undefined, size: row.size, sha256: row.hash };
    const run = (failWith?: string): Promise<unknown> =>
      scanner.run(
        account,
        ticketOf(row),
        { scanType: 'file', source: { path }, ...file },
        {
          owner,
          bypassLimit: true,
          failWith,
          alsoWrite: () => store.run('DELETE FROM pending_scans WHERE id = ?', scanId),
        },
      );
    const giveUp = (why: string): Promise<unknown> => run(`The scan could not run: ${why}`);
    const scan = (): Promise<unknown> =>
      existsSync(path) ? run() : giveUp('its file is missing from the data directory.');
    await this.#attempts.make(row, scan, giveUp);
  }
}
