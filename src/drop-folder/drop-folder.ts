// Watches the drop folder: hands each file that is due to the mover, tries again what failed, and has batches reported.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Accounts } from '../accounts/accounts.js';
import type { Clock } from '../base/clock.js';
import { invalid, messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { Periodic } from '../base/periodic.js';
import { SECOND_MS } from '../base/units.js';
import type { FileRow } from '../messaging/files/file-records.js';
import type { DropOutlet } from '../quarantine/quarantine.js';
import type { ProfileRow, Profiles } from '../scans/profiles.js';
import type { Quota } from '../scans/quota.js';
import { findProfile } from '../scans/stored-policy.js';
import type { Spooled } from '../store/spool.js';
import { type Arrival, Arrivals } from './arrivals.js';
import { Batches } from './batches.js';
import { Share } from './folder.js';
import { Changed } from './in-folder.js';
import { Journal, type Move } from './journal.js';
import { LateWrites } from './late-writes.js';
import { createLayout, mendLayout } from './layout.js';
import { Mover, type MoverNeeds, type Owner, releaseOf } from './mover.js';
import { displayed, splitPath, workingName } from './names.js';
import { describeProblem } from './problems.js';
import type { ReportEntry, Versions } from './report.js';

const POLL_MS = SECOND_MS;
/** A large or slow share rests for this many times as long as it took to list. */
const LISTING_PAUSE_FACTOR = 4;
const MAX_LISTING_PAUSE_MS = 60 * SECOND_MS;
const FILES_AT_ONCE = 16;
const MAX_RETRY_MS = 30 * SECOND_MS;
/** How long a release or a stop waits for a share that may hang. */
const PATIENCE_MS = 5 * SECOND_MS;

const RELEASED = "SELECT * FROM files WHERE account_id = ? AND status = 'available' AND kind = 'dropped'";

export interface DropFolderNeeds extends Pick<MoverNeeds, 'store' | 'spool' | 'scanner'> {
  readonly settings: { readonly dataDir: string; readonly dropProfile?: string; readonly dropSettleMs: number };
  readonly accounts: Accounts;
  readonly profiles: Profiles;
  readonly quota: Quota;
  readonly clock: Clock;
  readonly log: Logger;
}

interface DropFolderParts extends DropFolderNeeds, MoverNeeds {
  readonly versions: (profile: string) => Versions;
}

export interface DropFolderStatus {
  /** The files that are in in/, or on their way to out/. */
  readonly waiting: number;
  /** Those of them that something keeps there. */
  readonly stuck: number;
  /** Why the folder as a whole does not work. */
  readonly fault?: string;
}

type Retry = Pick<Arrival, 'dueAt' | 'failures'>;

export class DropFolder implements DropOutlet {
  readonly #parts: DropFolderParts;
  readonly #stopping = new AbortController();
  readonly #share: Share;
  readonly #arrivals: Arrivals;
  readonly #journal: Journal;
  readonly #batches: Batches;
  readonly #lateWrites: LateWrites;
  readonly #mover: Mover;
  readonly #polling: Periodic;
  readonly #queue = new PQueue({ concurrency: FILES_AT_ONCE });
  /** The paths that are queued or being scanned. */
  readonly #taken = new Set<string>();
  /** The moves that are not over, by their path in in/. A release is by `/` and its id. */
  readonly #moves = new Map<string, Retry & { readonly move: Move }>();
  /** Undefined for the default profile of the operator's account. */
  #profile: ProfileRow | undefined;
  #nextListingAt = 0;
  #fault: string | undefined;

  constructor(parts: DropFolderParts, path: string) {
    const { store, clock, log, settings } = parts;
    const { signal } = this.#stopping;
    const share = new Share(resolve(path), signal);
    this.#parts = parts;
    this.#share = share;
    this.#arrivals = new Arrivals(share, clock, settings.dropSettleMs);
    this.#journal = new Journal(store, share.path);
    this.#batches = new Batches(store, share, clock);
    this.#lateWrites = new LateWrites({ store, share, journal: this.#journal, clock, settleMs: settings.dropSettleMs });
    const [journal, batches, lateWrites] = [this.#journal, this.#batches, this.#lateWrites];
    this.#mover = new Mover({ ...parts, share, signal, journal, batches, lateWrites });
    this.#polling = new Periodic('drop folder', Math.min(POLL_MS, settings.dropSettleMs), log, () => this.#poll());
  }

  /** Throws when the settings name a folder or a profile that cannot be used. */
  async open(): Promise<void> {
    const { store, settings } = this.#parts;
    try {
      this.#profile = settings.dropProfile === undefined ? undefined : findProfile(store, settings.dropProfile);
    } catch (error) {
      throw invalid(`Bad setting dropProfile: ${messageOf(error)}`);
    }
    if (this.#profile) this.#parts.profiles.pin(this.#profile.id, 'The drop folder');
    await createLayout(this.#share, settings.dataDir).catch((error: unknown) => {
      throw invalid(`The drop folder ${this.#share.path} cannot be used: ${describeProblem(error)}.`);
    });
    for (const move of this.#journal.moves()) {
      if (move.takenAt === undefined) this.#track(move);
      else this.#lateWrites.watch(move);
    }
  }

  start(): void {
    this.#polling.start(0);
  }

  /** What is cut off is taken up at the next start. */
  async stop(): Promise<void> {
    this.#polling.stop();
    this.#queue.clear();
    this.#stopping.abort();
    await this.#briefly(this.#queue.onIdle());
  }

  status(): DropFolderStatus {
    const moves = [...this.#moves.values()];
    const stuck = this.#arrivals.stuck + moves.filter(({ failures }) => failures > 0).length;
    const waiting = this.#arrivals.count + moves.length;
    return { waiting, stuck, fault: this.#fault };
  }

  serves(accountId: string): boolean {
    return accountId === this.#accountId;
  }

  deliverReleased(): Promise<void> {
    this.#trackReleased();
    return this.#briefly(this.#advanceDue());
  }

  get #accountId(): string | undefined {
    return this.#profile?.account_id ?? this.#parts.accounts.operatorAccountId();
  }

  #owner(): Owner {
    const { accounts, profiles, versions } = this.#parts;
    const account = accounts.find(this.#accountId ?? '');
    if (!account) throw new Error('its account has been deleted');
    const { id, name } = profiles.resolve(account.id, this.#profile?.id);
    return { account, profileId: id, versions: JSON.stringify(versions(name)) };
  }

  async #briefly(work: Promise<unknown>): Promise<void> {
    await Promise.race([work, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  async #poll(): Promise<void> {
    const { scanner, settings, log } = this.#parts;
    await scanner.enginesLoaded();
    try {
      await mendLayout(this.#share);
      this.#trackReleased();
      void this.#advanceDue();
      if (performance.now() >= this.#nextListingAt) await this.#list();
      await this.#takeDue();
      await this.#lateWrites.poll((path, isWithdrawn) => {
        const first = isWithdrawn ? 'its first part has been removed from out/' : 'the first copy is incomplete';
        const advice = `It is taken again, whole; ${first}. Raise dropSettleMs`;
        return this.#warn(path, `The dropped file ${displayed(path)} was written to after it was taken. ${advice}.`);
      });
      const quietMs = this.#arrivals.isSettling ? 2 * settings.dropSettleMs : 0;
      const isAtWork = this.#taken.size > 0 || [...this.#moves.values()].some(({ failures }) => failures === 0);
      await this.#batches.report(isAtWork ? Infinity : quietMs);
      if (this.#fault) log.info('the drop folder works again');
      this.#fault = undefined;
    } catch (error) {
      const fault = describeProblem(error);
      if (fault === this.#fault || this.#stopping.signal.aborted) return;
      this.#fault = fault;
      await this.#warn('folder', `The drop folder ${this.#share.path} does not work: ${fault}.`);
    }
  }

  async #list(): Promise<void> {
    const startedAt = performance.now();
    await this.#arrivals.list((path) => this.#isBusy(path));
    const now = performance.now();
    this.#nextListingAt = now + Math.min(LISTING_PAUSE_FACTOR * (now - startedAt), MAX_LISTING_PAUSE_MS);
  }

  async #takeDue(): Promise<void> {
    for (const arrival of await this.#arrivals.due((path) => this.#isBusy(path))) {
      this.#taken.add(arrival.path);
      void this.#queue.add(() => this.#take(arrival).finally(() => this.#taken.delete(arrival.path)));
    }
  }

  #isBusy(path: string): boolean {
    if (this.#taken.has(path) || this.#moves.has(path)) return true;
    const [, id] = splitPath(path).name.split(workingName(''));
    if (id === undefined) return false;
    return this.#lateWrites.isWatching(id) || [...this.#moves.values()].some(({ move }) => move.id === id);
  }

  async #take(arrival: Arrival): Promise<void> {
    const { path, obstacle } = arrival;
    try {
      if (obstacle) throw new Error(obstacle);
      const owner = this.#owner();
      this.#parts.quota.assertLeft(owner.account);
      await this.#mover.scan(arrival, owner, (move, copy) => {
        this.#arrivals.forget(path);
        return this.#advance(this.#track(move), copy);
      });
    } catch (error) {
      if (error instanceof Changed) return this.#arrivals.markChanged(arrival);
      this.#postpone(arrival);
      const problem = `It was not scanned, since ${describeProblem(error)}.`;
      if (problem === arrival.problem) return;
      await this.#reportProblem({ path: displayed(path), outcome: 'left', problem }, () => {
        this.#parts.store.afterCommit(() => Object.assign(arrival, { problem }));
        return this.#owner().versions;
      });
    }
  }

  #track(move: Move): string {
    const key = move.isReleased ? `/${move.id}` : move.path;
    if (!this.#moves.has(key)) this.#moves.set(key, { move, dueAt: 0, failures: 0 });
    return key;
  }

  #trackReleased(): void {
    const files = this.#parts.store.all<FileRow>(RELEASED, this.#accountId);
    const owner = this.#owner();
    for (const file of files) this.#track(releaseOf(file, owner));
  }

  #advanceDue(): Promise<unknown> {
    const now = this.#parts.clock();
    const due = [...this.#moves].filter(([, { dueAt }]) => dueAt <= now);
    for (const [, tracked] of due) tracked.dueAt = Infinity;
    // Someone is waiting for a release.
    const priorityOf = ({ isReleased }: Move): number => Number(isReleased ?? false);
    return Promise.all(
      due.map(([key, { move }]) => this.#queue.add(() => this.#advance(key), { priority: priorityOf(move) })),
    );
  }

  async #advance(key: string, copy?: Spooled): Promise<void> {
    const tracked = this.#moves.get(key);
    if (!tracked) return;
    const { move } = tracked;
    tracked.dueAt = Infinity;
    try {
      await this.#mover.advance(move, copy);
      this.#moves.delete(key);
    } catch (error) {
      const goal = move.isReleased || move.entry.recommendedAction === 'Allow' ? 'delivered' : 'put in the quarantine';
      const problem = `It could not be ${move.isSettled ? 'removed from in/' : goal}, since ${describeProblem(error)}.`;
      // A settled file is reported once, as delivered or held. Until that is on disk, the move must not end.
      const isNews = move.isSettled ? !move.problem && !move.isReleased : problem !== move.problem;
      if (isNews) {
        await this.#reportProblem({ outcome: 'left', ...move.entry, problem }, () => {
          this.#journal.save(move, { problem });
          return move.versions;
        });
      }
      this.#postpone(tracked);
    }
  }

  #postpone(retry: Retry): void {
    const firstMs = Math.min(POLL_MS, this.#parts.settings.dropSettleMs);
    retry.dueAt = this.#parts.clock() + Math.min(firstMs * 2 ** retry.failures++, MAX_RETRY_MS);
  }

  /** `alsoWrite` returns the versions of the entry's batch. */
  #reportProblem(entry: ReportEntry, alsoWrite: () => string): Promise<void> {
    const message = `The dropped file ${entry.path} is stuck. ${entry.problem}`;
    return this.#warn('file', message, () => this.#batches.add(entry, alsoWrite()));
  }

  /** Never rejects: on a full disk the log has to do. */
  async #warn(subject: string, message: string, alsoWrite?: () => void): Promise<void> {
    const { store, alerts, log } = this.#parts;
    if (this.#stopping.signal.aborted) return;
    log.warn({ reason: message }, 'the drop folder needs attention');
    const writing = store.write(() => {
      alsoWrite?.();
      const details = { folder: this.#share.path };
      alerts.raise(String(this.#accountId), { type: 'drop_folder', severity: 'warning', subject, message, details });
    });
    await writing.catch(() => {});
  }
}
