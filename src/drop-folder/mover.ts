// Takes one file from in/ through its scan to out/ or the quarantine. The original is removed last, and every step is
// journalled, so a move can be taken up again wherever it broke off.
import { randomUUID } from 'node:crypto';
import type { Account } from '../accounts/principal.js';
import type { Clock } from '../base/clock.js';
import { MB } from '../base/units.js';
import type { Alerts } from '../messaging/alerts.js';
import type { FileContents } from '../messaging/files/file-contents.js';
import type { FileRecords, FileRow } from '../messaging/files/file-records.js';
import { alertOn } from '../messaging/files/file-scans.js';
import type { Intake, StoppedFile, Supply } from '../quarantine/intake.js';
import { setDestination } from '../scans/history.js';
import { hashOversized } from '../scans/oversized.js';
import type { ScanResult } from '../scans/result-schema.js';
import type { Scanner } from '../scans/scanner.js';
import type { ThreatLevel } from '../scoring/verdict.js';
import { chunksOf, type Spool, type Spooled } from '../store/spool.js';
import type { Store } from '../store/store.js';
import type { Arrival } from './arrivals.js';
import type { Batches } from './batches.js';
import type { Share } from './folder.js';
import { Changed, InFolder } from './in-folder.js';
import type { Journal, Move } from './journal.js';
import type { LateWrites } from './late-writes.js';
import { IN, OUT } from './layout.js';
import { bytesOf, displayed, splitPath } from './names.js';
import { OutFolder } from './out-folder.js';
import { entryOf } from './report.js';

export interface MoverNeeds {
  readonly store: Store;
  readonly spool: Spool;
  readonly scanner: Scanner;
  readonly alerts: Alerts;
  readonly records: FileRecords;
  readonly contents: FileContents;
  readonly intake: Intake;
}

interface MoverParts extends MoverNeeds {
  readonly share: Share;
  readonly journal: Journal;
  readonly batches: Batches;
  readonly lateWrites: LateWrites;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

/** Whom a file is scanned for, and with what. */
export interface Owner extends Pick<Move, 'profileId' | 'versions'> {
  readonly account: Account;
}

/** The move that delivers a file from the quarantine. It is journalled only once its draft is written. */
export function releaseOf(file: FileRow, { profileId, versions }: Owner): Move {
  const { id, size, sha256, reason, scan_id: scanId, account_id: accountId } = file;
  const path = Buffer.from(file.path ?? '').toString('latin1');
  const threatLevel = file.threat_level as ThreatLevel;
  const recommendedAction = reason === null ? 'Allow' : threatLevel === 'Suspicious' ? 'Review' : 'Block';
  const verdict = { scanId, threatLevel, recommendedAction, reason, findings: [] } as const;
  const entry = { path: displayed(path), size, sha256, ...verdict, quarantineId: id };
  return { id, path, size, sha256, stamp: '', accountId, profileId, versions, isReleased: true, entry };
}

export class Mover {
  readonly #parts: MoverParts;
  readonly #in: InFolder;
  readonly #out: OutFolder;

  constructor(parts: MoverParts) {
    this.#parts = parts;
    this.#in = new InFolder(parts.share);
    this.#out = new OutFolder(parts.share);
  }

  /** Scans a private copy, and hands `next` the move that was committed with the verdict, and that copy. */
  async scan(arrival: Arrival, owner: Owner, next: (move: Move, copy?: Spooled) => Promise<void>): Promise<void> {
    const { spool, scanner, journal, signal } = this.#parts;
    const { account, profileId, versions } = owner;
    const { path, stamp } = arrival;
    const maxBytes = account.plan.maxFileSizeMb * MB;
    const { modifiedAt, ...file } = await this.#in.take(arrival, async (chunks, { size, mtimeMs }) => ({
      ...(await (size > maxBytes ? hashOversized(chunks, maxBytes) : spool.take(chunks, maxBytes))),
      modifiedAt: Number(mtimeMs),
    }));
    try {
      const id = randomUUID();
      const known = { id, path, stamp, size: file.size, sha256: file.sha256, modifiedAt, profileId, versions };
      const moveOf = (result: ScanResult): Move => ({
        ...known,
        accountId: account.id,
        entry: entryOf(displayed(path), result),
      });
      const result = await scanner.scan(
        { account, profileId, requestId: id, origin: 'drop-folder', source: this.#placeOf(IN, path) },
        { ...file, scanType: 'file', name: displayed(splitPath(path).name) },
        { signal, bypassLimit: true, holdsItself: true, alsoWrite: (it) => journal.save(moveOf(it)) },
      );
      await next(moveOf(result), file.size > maxBytes ? undefined : file);
    } finally {
      await spool.discard(file);
    }
  }

  /** Resolves when the move is over. After a rejection it can be tried again. */
  async advance(move: Move, copy?: Spooled): Promise<void> {
    const { store, journal, batches, lateWrites, clock } = this.#parts;
    const supply: Supply = async (write) => {
      await (copy ? write(chunksOf(copy.source)) : this.#in.reread(move, write));
      // What was scanned may have been the first part of a copy that has since gone on.
      await this.#in.assertUnchanged(move);
    };
    try {
      if (!move.isSettled) {
        if (move.isReleased) await this.#release(move);
        else if (move.entry.recommendedAction === 'Allow') await this.#deliver(move, supply);
        else await this.#hold(move, supply);
      }
    } catch (error) {
      if (!(error instanceof Changed)) throw error;
      return store.write(() => journal.delete(move));
    }
    // Malware does not stay on the share, and no more of it would change the verdict.
    const isKept = !move.isReleased && !(move.entry.outcome === 'held' && move.entry.threatLevel === 'Malicious');
    if (!move.isReleased) await this.#in.remove(move, isKept);
    await store.write(() => {
      if (isKept) journal.save(move, { takenAt: clock() });
      else journal.delete(move);
      // A file that could not be removed at first has been reported already.
      if (!move.problem) batches.add(move.entry, move.versions);
    });
    if (isKept) lateWrites.watch(move);
  }

  #release(move: Move): Promise<void> {
    const { records, contents } = this.#parts;
    const supply: Supply = async (write) => {
      // It may have been deleted since.
      if (records.find(move.id)?.status !== 'available') throw new Changed();
      await write(contents.sealed.read(move.id));
    };
    return contents.use(move.id, () => this.#deliver(move, supply));
  }

  async #deliver(move: Move, supply: Supply): Promise<void> {
    const { store, journal, records, alerts } = this.#parts;
    const { entry, isReleased } = move;
    const path = await this.#out.deliver({
      ...move,
      supply,
      staged: move.staged,
      modifiedAt: move.modifiedAt === undefined ? undefined : new Date(move.modifiedAt),
      stage: (staged) => store.write(() => journal.save(move, { staged })),
    });
    await store.write(() => {
      this.#settle(move, { outcome: isReleased ? 'released' : 'delivered', deliveredAs: displayed(path) });
      if (entry.scanId) setDestination(store, entry.scanId, this.#placeOf(OUT, path));
      const released = isReleased && records.find(move.id);
      if (released) records.setStatus(released, 'delivered');
      else if (entry.reason) alerts.raise(move.accountId, alertOn(this.#stoppedFileOf(move), false));
    });
  }

  #hold(move: Move, supply: Supply): Promise<void> {
    const { intake, alerts } = this.#parts;
    return intake.hold(this.#stoppedFileOf(move), supply, (held) => {
      this.#settle(move, { outcome: 'held', quarantineId: held.id });
      alerts.raise(move.accountId, alertOn(held, true, held.id));
    });
  }

  /** Inside a write. */
  #settle(move: Move, outcome: Partial<Move['entry']>): void {
    this.#parts.journal.save(move, { isSettled: true, problem: undefined, entry: { ...move.entry, ...outcome } });
  }

  #stoppedFileOf({ id, path, size, sha256, accountId, profileId, entry }: Move): StoppedFile {
    return {
      ...{ account_id: accountId, kind: 'dropped', origin: 'drop-folder', address: null, media_type: null },
      ...{ source: this.#placeOf(IN, path), path: bytesOf(path), name: displayed(splitPath(path).name), size, sha256 },
      ...{ request_id: id, profile_id: profileId, scan_id: entry.scanId },
      ...{ threat_level: entry.threatLevel, reason: entry.reason },
    };
  }

  #placeOf(folder: string, path: string): string {
    return `${this.#parts.share.path}/${folder}/${displayed(path)}`;
  }
}
