// The scans that are out with the workers. Each ends exactly once: with a worker's report, or without one, and then the
// server scans the file itself. Whatever comes later finds no offer, and is dropped.
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import type { ScanReport } from '../../base/scan-report.js';
import { SECOND_MS } from '../../base/units.js';
import type { ScanJob } from '../../engines/job.js';
import type { StoredFile } from '../broker/file-store.js';
import { encode, type Message, parseJson } from '../broker/requests.js';
import {
  type Claim,
  type Grant,
  type Heartbeat,
  MAX_INLINE_BYTES,
  MAX_OUTCOME_BYTES,
  type OutcomePart,
  outcomeSchema,
} from '../protocol.js';
import type { Roster } from './roster.js';
import type { WorkQueue } from './work-queue.js';

/** A file that ends every worker that takes it must not end them all. */
const MAX_WORKERS_PER_SCAN = 2;
/** An offer that nobody has claimed for this share of the timeout may be taken back by an idle thread of the server. */
const PATIENCE_SHARE = 1 / 5;
const MIN_PATIENCE_MS = 2 * SECOND_MS;
/** How long no file is uploaded after the broker has refused one. */
const UPLOAD_PAUSE_MS = 10 * SECOND_MS;
/** What a grant holds beside the job and the file. */
const GRANT_ROOM_BYTES = 256;

export interface Offered {
  readonly job: ScanJob & { readonly sha256: string };
  /** False once the scan has been withdrawn. */
  isWanted(): boolean;
  end(report?: ScanReport): void;
}

interface Offer extends Offered {
  readonly id: string;
  readonly manifest: string;
  readonly ended: AbortController;
  /** By worker that has claimed it, the parts of its outcome so far. */
  readonly claims: Map<string, { parts: Uint8Array[]; size: number }>;
  claimCount: number;
  holder?: string;
  /** Since its holder last spoke of it or, without one, since it began to wait. */
  quietMs: number;
  file?: StoredFile;
  /** Set once it is in the queue. */
  place?: number;
}

export interface OfferParts {
  readonly queue: WorkQueue;
  readonly roster: Roster;
  readonly currentManifest: () => string | undefined;
  readonly maxMessageBytes: number;
  readonly timeoutMs: number;
  readonly log: Logger;
}

const NO_GRANT = { head: { job: null } };

const isUnclaimed = ({ holder, place }: Offer): boolean => holder === undefined && place !== undefined;

export class Offers {
  readonly #parts: OfferParts;
  readonly #offers = new Map<string, Offer>();
  #uploadPauseMs = 0;

  constructor(parts: OfferParts) {
    this.#parts = parts;
  }

  get count(): number {
    return this.#offers.size;
  }

  accepts(job: ScanJob): boolean {
    const room = this.#roomBeside(job);
    return room >= 0 && (job.size <= room || this.#uploadPauseMs <= 0);
  }

  add(offered: Offered, manifest: string): void {
    const fresh = { ended: new AbortController(), claims: new Map(), claimCount: 0, quietMs: 0 };
    const offer: Offer = { ...offered, ...fresh, id: randomUUID(), manifest };
    this.#offers.set(offer.id, offer);
    this.#post(offer).catch((error: unknown) => {
      if (offer.ended.signal.aborted) return;
      if (this.#uploadPauseMs <= 0)
        this.#parts.log.warn({ reason: messageOf(error) }, 'the broker did not take a scan');
      this.#uploadPauseMs = UPLOAD_PAUSE_MS;
      this.#end(offer);
    });
  }

  async grant({ scan, worker, manifest }: Claim): Promise<Message<Grant>> {
    const offer = this.#offers.get(scan);
    if (!offer) return NO_GRANT;
    const isFit = manifest === offer.manifest && this.#parts.roster.nameOf(worker) !== undefined;
    // The broker delivers a scan again only when it has stopped hearing from the holder.
    if (offer.holder !== undefined) this.#lose(offer);
    if (!isFit || !this.#stillStands(offer)) this.#end(offer);
    if (offer.ended.signal.aborted) return NO_GRANT;
    offer.claims.set(worker, { parts: [], size: 0 });
    offer.claimCount++;
    offer.holder = worker;
    offer.quietMs = 0;
    const { source, ...job } = offer.job;
    if (offer.file) return { head: { job, key: offer.file.key } };
    try {
      return { head: { job }, bytes: 'bytes' in source ? source.bytes : await readFile(source.path) };
    } catch {
      this.#end(offer);
      return NO_GRANT;
    }
  }

  /** Returns whether the part was of use. A worker that was thought lost may still be the first to answer. */
  receive({ scan, worker, offset, isLast }: OutcomePart, bytes: Uint8Array): boolean {
    const offer = this.#offers.get(scan);
    const claim = offer?.claims.get(worker);
    if (!offer || !claim) return false;
    const { roster, log } = this.#parts;
    const name = roster.nameOf(worker);
    try {
      if (offset !== claim.size) throw new Error('a part of its report is missing');
      claim.size += bytes.length;
      if (claim.size > MAX_OUTCOME_BYTES) throw new Error('its report is too large');
      claim.parts.push(bytes);
      if (!isLast) return true;
      const report = reportIn(Buffer.concat(claim.parts), offer.job);
      roster.count(worker, 'scanned');
      this.#end(offer, { ...report, worker: name });
      return true;
    } catch (error) {
      roster.count(worker, 'failed');
      log.warn({ worker: name, hash: offer.job.sha256, reason: messageOf(error) }, 'a scan failed on a worker');
      this.#end(offer);
      return false;
    }
  }

  hear({ id, state, scans }: Heartbeat): void {
    for (const scan of scans) {
      const offer = this.#offers.get(scan);
      if (offer?.holder === id) offer.quietMs = 0;
    }
    if (state !== 'stopped') return;
    for (const offer of this.#offers.values()) if (offer.holder === id) this.#end(offer);
  }

  age(elapsedMs: number): void {
    this.#uploadPauseMs -= elapsedMs;
    for (const offer of this.#offers.values()) {
      if (offer.holder !== undefined || offer.place !== undefined) offer.quietMs += elapsedMs;
      if (offer.holder !== undefined && offer.quietMs > this.#parts.timeoutMs) this.#lose(offer);
      if (offer.holder === undefined && !this.#stillStands(offer)) this.#end(offer);
    }
  }

  /** Ends the oldest offer that has waited long and that `fits`. Returns whether there was one. */
  takeBack(fits: (job: ScanJob) => boolean): boolean {
    const patienceMs = Math.max(MIN_PATIENCE_MS, this.#parts.timeoutMs * PATIENCE_SHARE);
    for (const offer of this.#offers.values()) {
      if (!isUnclaimed(offer) || offer.quietMs <= patienceMs || !fits(offer.job)) continue;
      this.#end(offer);
      return true;
    }
    return false;
  }

  endAll(): void {
    for (const offer of this.#offers.values()) this.#end(offer);
  }

  /** How many bytes of a file can travel in its grant. Negative when not even the job fits in a message. */
  #roomBeside({ source: _source, ...job }: ScanJob): number {
    return Math.min(MAX_INLINE_BYTES, this.#parts.maxMessageBytes - encode({ head: job }).length - GRANT_ROOM_BYTES);
  }

  #stillStands(offer: Offer): boolean {
    const { currentManifest, roster } = this.#parts;
    return offer.isWanted() && offer.manifest === currentManifest() && roster.threadsFor(offer.manifest) > 0;
  }

  async #post(offer: Offer): Promise<void> {
    const { queue } = this.#parts;
    const { id, job, ended } = offer;
    if (job.size > this.#roomBeside(job)) {
      offer.file = await queue.store(id, job.source, ended.signal);
      if (ended.signal.aborted) return queue.discard(offer.file);
    }
    offer.place = await queue.push(id);
    if (ended.signal.aborted && offer.claimCount === 0) await queue.withdraw(offer.place);
  }

  #lose(offer: Offer): void {
    const { roster, log } = this.#parts;
    log.warn(
      { worker: roster.nameOf(String(offer.holder)), hash: offer.job.sha256 },
      'a worker fell silent during a scan',
    );
    offer.holder = undefined;
    offer.quietMs = 0;
    if (offer.claimCount >= MAX_WORKERS_PER_SCAN) this.#end(offer);
  }

  #end(offer: Offer, report?: ScanReport): void {
    if (!this.#offers.delete(offer.id)) return;
    const { queue } = this.#parts;
    offer.ended.abort();
    if (offer.file) void queue.discard(offer.file);
    // A worker that reports also acknowledges, which takes the id off the queue.
    if (!report && offer.place !== undefined) void queue.withdraw(offer.place);
    offer.end(report);
  }
}

/** An engine's failure may be the machine's fault, so only the server's own scan may end in one. */
function reportIn(json: Uint8Array, job: Offered['job']): ScanReport {
  const outcome = parseJson(outcomeSchema, json);
  if ('failure' in outcome) throw new Error(outcome.failure);
  const { report } = outcome;
  if (report.sha256 !== job.sha256 || report.size !== job.size) throw new Error('its report is of another file');
  if (report.gaps.some(({ failed }) => failed)) throw new Error('an engine failed');
  return report;
}
