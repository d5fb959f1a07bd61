// Goes through history whenever the lists of hashes have changed, however they did, and looks every hash up again. It
// then follows new scans, since one that began under the old content may be recorded late. Its place is stored with
// each slice's matches, so a restart resumes it.
import { hash } from 'node:crypto';
import { type Clock, toIso } from '../../base/clock.js';
import { VERSION } from '../../base/package.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';
import type { ScanPool } from '../../engines/pool/pool.js';
import type { Store } from '../../store/store.js';
import { lastPartId, type Part, sliceAfter } from '../scan-files.js';
import { alertFor, type ListedFileAlert } from './alert.js';
import { type Match, matchesIn } from './matches.js';

const FOLLOW_INTERVAL_MS = 5 * SECOND_MS;
const RETRY_MS = MINUTE_MS;
const ALERTS_A_WRITE = 50;

export interface LookBackParts {
  readonly store: Store;
  readonly pool: ScanPool;
  readonly clock: Clock;
  /** Inside a write. */
  readonly raise: (accountId: string, alert: ListedFileAlert) => void;
}

interface Progress {
  readonly after: number;
  /** The content under which all up to there was looked up. Empty if it changed on the way. */
  readonly content: string;
}

export class LookBack {
  readonly #parts: LookBackParts;
  /** The engines' content, with the time and the last scan when it was first seen. */
  #seen = { content: '', at: 0, lastId: 0 };
  #dueAt = 0;

  constructor(parts: LookBackParts) {
    this.#parts = parts;
  }

  /** Cheap while there is nothing to do. Calls must not overlap. */
  async runIfDue(): Promise<void> {
    const content = this.#content();
    if (!content || (content === this.#seen.content && this.#parts.clock() < this.#dueAt)) return;
    this.#dueAt = this.#parts.clock() + RETRY_MS;
    while (await this.#step());
    this.#dueAt = this.#parts.clock() + FOLLOW_INTERVAL_MS;
  }

  /** Names what a look-up depends on, so other content starts no pass. Empty while no list is imported or loaded. */
  #content(): string {
    const { plan, engines = [] } = this.#parts.pool;
    const lists = engines.flatMap(({ name, version, state, scansHashes }) => {
      const sets = plan?.content.filter(({ engine }) => engine === name) ?? [];
      return state === 'ready' && scansHashes && sets.length > 0 ? { version, sets, ...plan?.settings[name] } : [];
    });
    return lists.length > 0 ? hash('sha256', JSON.stringify([VERSION, lists])) : '';
  }

  /** A pass is finished before the next begins, so that frequent imports cannot keep it from the newest scans. */
  async #step(): Promise<boolean> {
    const { store, pool, clock } = this.#parts;
    const content = this.#content();
    if (!content) return false;
    if (content !== this.#seen.content) this.#seen = { content, at: clock(), lastId: lastPartId(store) };
    const sql = 'SELECT looked_back AS after, looked_back_under AS content FROM history_progress';
    const before = store.get<Progress>(sql) as Progress;
    const { parts, isLast } = sliceAfter(store, before.after);
    const matches = await matchesIn(
      store,
      pool,
      parts.filter((part) => this.#needsLookUp(part)),
    );
    const isCurrent = before.content === content && this.#content() === content;
    const last = parts.at(-1);
    if (last) {
      await store.write(() => {
        for (const match of matches) this.#keep(match);
        // A release may have moved the place back meanwhile.
        const move =
          'UPDATE history_progress SET looked_back = iif(looked_back = ?, ?, looked_back), looked_back_under = ?';
        store.run(move, before.after, last.id, isCurrent ? content : '');
      });
    }
    if (!isLast) return true;
    await this.#raiseAlerts();
    if (isCurrent) return false;
    await store.write(() =>
      store.run('UPDATE history_progress SET looked_back = 0, looked_back_under = ?', this.#content()),
    );
    return true;
  }

  /** What was allowed under the present content has been looked up by its own scan. */
  #needsLookUp({ id, createdAt, isAllowed, isDelivered }: Part): boolean {
    return isAllowed ? id <= this.#seen.lastId || createdAt <= this.#seen.at : isDelivered;
  }

  /** A scan is reported once, or twice if its file goes from suspect to known-bad. */
  #keep({ scanId, listing }: Match): void {
    const { store, clock } = this.#parts;
    store.run(
      `INSERT INTO look_back_matches SELECT seq, account_id, ?, ?, ?, 0 FROM scans WHERE id = ?
       ON CONFLICT DO UPDATE SET sha256 = excluded.sha256, is_definite = 1, listing = excluded.listing, is_raised = 0
       WHERE excluded.is_definite > is_definite`,
      ...[listing.sha256, Number(listing.isDefinite), JSON.stringify({ ...listing, listedAt: toIso(clock()) }), scanId],
    );
  }

  async #raiseAlerts(): Promise<void> {
    const { store, raise } = this.#parts;
    const next = (): { account_id: string; sha256: string } | undefined =>
      store.get('SELECT account_id, sha256 FROM look_back_matches WHERE is_raised = 0 LIMIT 1');
    const done = 'UPDATE look_back_matches SET is_raised = 1 WHERE account_id = ? AND sha256 = ? AND is_raised = 0';
    while (next()) {
      await store.write(() => {
        for (let count = 0, due = next(); due && count < ALERTS_A_WRITE; count++, due = next()) {
          raise(due.account_id, alertFor(store, due.account_id, due.sha256));
          store.run(done, due.account_id, due.sha256);
        }
      });
    }
  }
}
