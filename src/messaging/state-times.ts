// Keeps a device's late state message from overwriting what it reported afterwards.
import type { Store } from '../store/store.js';

interface Row {
  readonly created_at: number;
  readonly replaced_at: number | null;
  readonly times: string | null;
}

/** When the device last wrote each key, by its own clock. Other writes leave these times alone. */
export class StateTimes {
  readonly #store: Store;
  readonly #no: number;
  readonly #time: number;
  readonly #times: Map<string, number>;
  /** Of the newest `state_new`, which wrote every key, also those that it left out. */
  readonly #replacedAt: number;

  private constructor(store: Store, no: number, time: number, row: Row, now: number) {
    this.#store = store;
    this.#no = no;
    this.#time = time;
    // A stored time lies ahead only if the server's clock has been set back.
    const times = JSON.parse(row.times ?? '[]') as [string, number][];
    this.#times = new Map(times.filter(([, written]) => written <= now));
    this.#replacedAt = row.replaced_at !== null && row.replaced_at <= now ? row.replaced_at : 0;
  }

  /** A time in the future counts as now, and one from before the entity existed as none. */
  static of(store: Store, no: number, sentAt: number | undefined, now: number): StateTimes | undefined {
    if (sentAt === undefined) return undefined;
    const sql = 'SELECT created_at, replaced_at, times FROM entities LEFT JOIN state_times USING (no) WHERE no = ?';
    const row = store.get<Row>(sql, no);
    return row && sentAt >= row.created_at ? new StateTimes(store, no, Math.min(sentAt, now), row, now) : undefined;
  }

  hasNewer(key: string): boolean {
    return Math.max(this.#times.get(key) ?? 0, this.#replacedAt) > this.#time;
  }

  /** Inside a write. Only the table's keys are remembered, so its limits bound this too. */
  save(written: Iterable<string>, isReplacement: boolean, table: ReadonlyMap<string, string>): void {
    for (const key of written) this.#times.set(key, this.#time);
    const times = JSON.stringify([...this.#times].filter(([key]) => table.has(key)));
    const replacedAt = Math.max(this.#replacedAt, isReplacement ? this.#time : 0);
    this.#store.run('INSERT OR REPLACE INTO state_times VALUES (?, ?, ?)', this.#no, replacedAt, times);
  }
}
