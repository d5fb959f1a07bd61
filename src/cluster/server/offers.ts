// The scans that are out with the workers. Each ends exactly once: with a worker's report, or without one, and then the
// server scans the file itself. Whatever comes later finds no offer, and is dropped.
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { messageOf } from '../../base/errors.js';
import type { Logger } from '../../base/log.js';
import { type ScanReport, threadMsOf } from '../../base/scan-report.js';
import { KB, SECOND_MS } from '../../base/units.js';
import type { ScanJob } from '../../engines/job.js';
import type { StoredFile } from '../broker/file-store.js';
import { type Message, parseJson } from '../broker/requests.js';
import {
  HEARTBEAT_MS,
  type Heartbeat,
  MAX_INLINE_BYTES,
  MAX_OUTCOME_BYTES,
  type Order,
  type OutcomePart,
  outcomeSchema,
} from '../protocol.js';
import type { Roster } from './roster.js';
import type { SendWindow } from './send-window.js';
import type { ThreadedBucket } from './threaded-bucket.js';

/** A file that ends every worker that takes it must not end them all. */
const MAX_WORKERS_PER_SCAN = 2;
/** An offer that its worker has not begun after this share of the timeout goes to the next free thread anywhere. */
const PATIENCE_SHARE = 1 / 5;
const MIN_PATIENCE_MS = 2 * SECOND_MS;
/** How long no file is uploaded after the broker has refused one. */
const UPLOAD_PAUSE_MS = 10 * SECOND_MS;
/** For the job, in a message that holds its file. */
const JOB_ROOM_BYTES = 4 * KB;

export interface Offered {
  readonly job: ScanJob & { readonly sha256: string };
  /** False once the scan has been withdrawn. */
  isWanted(): boolean;
  end(report?: ScanReport): void;
}

interface Offer {
  readonly offered: Offered;
  readonly id: string;
  readonly manifest: string;
  /** By worker that it was sent to, the parts of its outcome so far. */
  readonly outcomes: Map<string, { parts: Uint8Array[]; size: number }>;
  attempts: number;
  holder?: SendWindow;
  /** `begun` is as of its holder's last heartbeat. */
  state: 'waiting' | 'sending' | 'sent' | 'begun';
  /** Since it was sent, or its holder last spoke of it. */
  quietMs: number;
  file?: StoredFile;
}

export interface OfferParts {
  readonly bucket: ThreadedBucket;
  readonly roster: Roster;
  readonly send: (worker: string, order: Message<Order>) => Promise<void>;
  readonly currentManifest: () => string | undefined;
  readonly maxMessageBytes: number;
  readonly timeoutMs: number;
  readonly log: Logger;
}

const hasFreeThread = (window: SendWindow): boolean => window.hasFreeThread;

export class Offers {
  readonly #parts: OfferParts;
  readonly #patienceMs: number;
  readonly #maxInlineBytes: number;
  readonly #offers = new Map<string, Offer>();
  /** Those that were recalled from a worker. */
  readonly #waiting = new Set<Offer>();
  #uploadPauseMs = 0;

  constructor(parts: OfferParts) {
    this.#parts = parts;
    this.#patienceMs = Math.max(MIN_PATIENCE_MS, parts.timeoutMs * PATIENCE_SHARE);
    this.#maxInlineBytes = Math.min(MAX_INLINE_BYTES, parts.maxMessageBytes - JOB_ROOM_BYTES);
  }

  get count(): number {
    return this.#offers.size;
  }

  accepts(job: ScanJob): boolean {
    return job.size <= this.#maxInlineBytes || this.#uploadPauseMs <= 0;
  }

  /** The worker that should have this job, if one has room. Nothing queues up while a recalled offer needs a thread. */
  workerFor(job: ScanJob, manifest: string): SendWindow | undefined {
    if (this.#waiting.size > 0) return undefined;
    return this.#parts.roster.leastLoaded(manifest, this.#patienceMs, (window) => window.hasRoomFor(job));
  }

  add(offered: Offered, manifest: string, worker: SendWindow): void {
    const id = randomUUID();
    const offer: Offer = { offered, id, manifest, outcomes: new Map(), attempts: 0, state: 'waiting', quietMs: 0 };
    this.#offers.set(id, offer);
    void this.#assign(offer, worker);
  }

  /** Gives a recalled offer to a free thread of a worker, or else ends one that `fitsHere`. Returns whether it did. */
  placeRecalled(fitsHere: (job: ScanJob) => boolean): boolean {
    for (const offer of this.#waiting) {
      const stands = this.#stillStands(offer);
      const worker = stands && this.#parts.roster.leastLoaded(offer.manifest, this.#patienceMs, hasFreeThread);
      if (worker) void this.#assign(offer, worker);
      else if (!stands || fitsHere(offer.offered.job)) this.#end(offer);
      else continue;
      return true;
    }
    return false;
  }

  /** Returns whether the part was of use. A worker that was thought lost may still be the first to answer. */
  receive({ scan, worker, offset, isLast }: OutcomePart, bytes: Uint8Array): boolean {
    const offer = this.#offers.get(scan);
    const received = offer?.outcomes.get(worker);
    if (!offer || !received) return false;
    const { roster, log } = this.#parts;
    const { job } = offer.offered;
    const name = roster.nameOf(worker);
    try {
      if (offset !== received.size) throw new Error('a part of its report is missing');
      received.size += bytes.length;
      if (received.size > MAX_OUTCOME_BYTES) throw new Error('its report is too large');
      received.parts.push(bytes);
      if (!isLast) return true;
      const report = reportIn(offset === 0 ? bytes : Buffer.concat(received.parts), job);
      const isHolder = offer.holder?.worker === worker;
      if (report) {
        roster.count(worker, 'scanned');
        offer.holder?.observe(job, threadMsOf(report));
        if (isHolder) this.#release(offer);
        this.#end(offer, Object.assign(report, { worker: name }));
      } else if (isHolder) {
        this.#recall(offer);
      }
      return true;
    } catch (error) {
      roster.count(worker, 'failed');
      log.warn({ worker: name, hash: job.sha256, reason: messageOf(error) }, 'a scan failed on a worker');
      this.#end(offer);
      return false;
    }
  }

  hear({ id, state, scans }: Heartbeat): void {
    const begun = new Set(scans);
    for (const offer of this.#sentTo(id)) {
      offer.state = begun.has(offer.id) ? 'begun' : 'sent';
      if (offer.state === 'begun') offer.quietMs = 0;
      if (state === 'stopped') this.#end(offer);
      else if (offer.quietMs > this.#patienceMs) this.#recall(offer);
    }
  }

  /** For a worker that the broker no longer has a connection to. */
  recallFrom(worker: string): void {
    for (const offer of this.#sentTo(worker)) this.#recall(offer);
  }

  age(elapsedMs: number): void {
    const { roster, timeoutMs, log } = this.#parts;
    this.#uploadPauseMs -= elapsedMs;
    for (const offer of this.#offers.values()) {
      offer.quietMs += elapsedMs;
      if (offer.state !== 'begun' && !this.#stillStands(offer)) this.#end(offer);
      // Only a heartbeat tells whether it has begun meanwhile, so one is given time to come.
      else if (offer.state === 'sent' && offer.quietMs > this.#patienceMs + 2 * HEARTBEAT_MS) this.#recall(offer);
      else if (offer.state === 'begun' && offer.quietMs > timeoutMs) {
        const worker = roster.nameOf(String(offer.holder?.worker));
        log.warn({ worker, hash: offer.offered.job.sha256 }, 'a worker fell silent during a scan');
        this.#recall(offer);
      }
    }
  }

  endAll(): void {
    for (const offer of this.#offers.values()) this.#end(offer);
  }

  #sentTo(worker: string): Offer[] {
    return [...this.#offers.values()].filter(({ holder, state }) => holder?.worker === worker && state !== 'sending');
  }

  #stillStands({ offered, manifest }: Offer): boolean {
    const { currentManifest, roster } = this.#parts;
    return offered.isWanted() && manifest === currentManifest() && roster.threadsFor(manifest) > 0;
  }

  async #assign(offer: Offer, holder: SendWindow): Promise<void> {
    const { id: scan, manifest } = offer;
    const { source, ...job } = offer.offered.job;
    this.#waiting.delete(offer);
    holder.add(scan, offer.offered.job);
    offer.holder = holder;
    offer.attempts++;
    offer.state = 'sending';
    try {
      let bytes: Uint8Array | undefined;
      if (job.size <= this.#maxInlineBytes) bytes = 'bytes' in source ? source.bytes : await readFile(source.path);
      else if (!offer.file) await this.#store(offer);
      if (!this.#offers.has(scan)) return;
      offer.outcomes.set(holder.worker, { parts: [], size: 0 });
      offer.state = 'sent';
      offer.quietMs = 0;
      await this.#parts.send(holder.worker, { head: { scan, manifest, job, key: offer.file?.key }, bytes });
    } catch {
      // The file cannot be read or stored, its job is larger than a message, or the connection has closed.
      this.#end(offer);
    }
  }

  async #store(offer: Offer): Promise<void> {
    const { bucket, log } = this.#parts;
    try {
      offer.file = await bucket.store(offer.id, offer.offered.job.source);
      if (!this.#offers.has(offer.id)) bucket.discard(offer.file);
    } catch (error) {
      if (!this.#offers.has(offer.id)) throw error;
      if (this.#uploadPauseMs <= 0) log.warn({ reason: messageOf(error) }, 'the broker did not take a scan');
      this.#uploadPauseMs = UPLOAD_PAUSE_MS;
      throw error;
    }
  }

  #release(offer: Offer): void {
    offer.holder?.remove(offer.id);
    offer.holder = undefined;
    offer.state = 'waiting';
  }

  /** A worker drops a scan that it has not begun, and finishes any other. */
  #withdraw(offer: Offer): void {
    if (offer.holder) this.#parts.send(offer.holder.worker, { head: { withdraw: offer.id } }).catch(() => {});
    this.#release(offer);
  }

  #recall(offer: Offer): void {
    this.#withdraw(offer);
    this.#waiting.add(offer);
    if (offer.attempts >= MAX_WORKERS_PER_SCAN) this.#end(offer);
  }

  #end(offer: Offer, report?: ScanReport): void {
    if (!this.#offers.delete(offer.id)) return;
    this.#waiting.delete(offer);
    if (offer.state === 'sending') this.#parts.bucket.abort(offer.id);
    this.#withdraw(offer);
    if (offer.file) this.#parts.bucket.discard(offer.file);
    offer.offered.end(report);
  }
}

/** None if it was declined. An engine's failure may be the machine's fault, so only the server's scan may end in one. */
function reportIn(json: Uint8Array, job: Offered['job']): ScanReport | undefined {
  const outcome = parseJson(outcomeSchema, json);
  if ('declined' in outcome) return undefined;
  if ('failure' in outcome) throw new Error(outcome.failure);
  const { report } = outcome;
  if (report.sha256 !== job.sha256 || report.size !== job.size) throw new Error('its report is of another file');
  if (report.gaps.some(({ failed }) => failed)) throw new Error('an engine failed');
  return report;
}
