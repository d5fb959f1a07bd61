// Gathers what became of each file, and writes a report when a batch ends. Entries wait in the database until then.
import { randomUUID } from 'node:crypto';
import { type Clock, toIso } from '../base/clock.js';
import { MINUTE_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import type { Share } from './folder.js';
import { REPORTS } from './layout.js';
import { workingName } from './names.js';
import { type ReportEntry, reportOf, type Versions } from './report.js';
import { filesOf } from './report-files.js';

/** A steady stream of files still gets reports. */
const MAX_BATCH_MS = 10 * MINUTE_MS;
const MAX_BATCH_FILES = 10_000;

interface BatchRow {
  readonly id: string;
  readonly versions: string;
  readonly started_at: number;
  readonly last_at: number;
}

export class Batches {
  readonly #store: Store;
  readonly #share: Share;
  readonly #clock: Clock;

  constructor(store: Store, share: Share, clock: Clock) {
    this.#store = store;
    this.#share = share;
    this.#clock = clock;
  }

  /** Inside a write. A change of `versions` starts another batch, so that a report's are true of all its files. */
  add(entry: ReportEntry, versions: string): void {
    const [store, folder, now] = [this.#store, this.#share.path, this.#clock()];
    const open = 'SELECT id FROM drop_batches WHERE folder = ? AND versions = ? AND NOT is_closed AND size < ?';
    const id = store.get<BatchRow>(open, folder, versions, MAX_BATCH_FILES)?.id ?? randomUUID();
    store.run(
      `INSERT INTO drop_batches VALUES (?, ?, ?, 1, ?, ?, 0)
       ON CONFLICT DO UPDATE SET size = size + 1, last_at = excluded.last_at`,
      ...[id, folder, versions, now, now],
    );
    store.run('INSERT INTO drop_entries VALUES (?, ?)', id, JSON.stringify(entry));
  }

  /** Ends the batches that have had no entry for `quietMs`, or are full or old, and writes their reports. */
  async report(quietMs: number): Promise<void> {
    const [store, now] = [this.#store, this.#clock()];
    const due = `SELECT id FROM drop_batches
                 WHERE folder = ? AND (is_closed OR last_at <= ? OR started_at <= ? OR size >= ?) ORDER BY rowid`;
    const limits = [now - quietMs, now - MAX_BATCH_MS, MAX_BATCH_FILES];
    for (const { id } of store.all<BatchRow>(due, this.#share.path, ...limits)) {
      const close = 'UPDATE drop_batches SET is_closed = 1 WHERE id = ? RETURNING *';
      for (const batch of await store.write(() => store.all<BatchRow>(close, id))) await this.#write(batch);
      await store.write(() => store.run('DELETE FROM drop_batches WHERE id = ?', id));
    }
  }

  async #write({ id, versions, started_at: startedAt, last_at: endedAt }: BatchRow): Promise<void> {
    const sql = 'SELECT entry FROM drop_entries WHERE batch_id = ? ORDER BY rowid';
    const all = (await this.#store.read<{ entry: string }>(sql, id)).map(
      ({ entry }) => JSON.parse(entry) as ReportEntry,
    );
    // A file that was stuck for a part of the batch is counted once.
    const latest = new Map(all.map((entry) => [entry.path, entry]));
    const entries = all.filter((entry) => entry.outcome !== 'left' || latest.get(entry.path) === entry);
    const batch = { sources: [this.#share.path], startedAt, endedAt };
    const report = reportOf(batch, JSON.parse(versions) as Versions, entries);
    // Windows takes no colon in a name.
    const stem = `${toIso(startedAt).slice(0, 19).replaceAll(':', '-')}Z-${id.slice(0, 8)}`;
    const draft = workingName(id);
    await this.#share.within(REPORTS, async (folder) => {
      for (const [extension, text] of Object.entries(filesOf(report))) {
        await folder.remove(draft);
        await folder.write(draft, [Buffer.from(text)]);
        // If the name is taken, this report was written before a crash.
        if (!(await folder.moveIfFree(draft, `${stem}.${extension}`))) await folder.remove(draft);
      }
    });
  }
}
