// Packs each entity's readings into blocks, behind the publishes and away from their thread.
import { builtPath } from '../../base/package.js';
import type { Store } from '../../store/store.js';
import { BLOCK_WEIGHT, type Block, MESSAGE_WEIGHT, PUBLISHES_OF, weightOf } from './blocks.js';

export const SERIES_THREAD = builtPath('messaging/series/series-thread.js');
const ENTITIES_A_SLICE = 200;

const COUNT_UNPACKED = `
  SELECT no, (SELECT count(*) FROM (
    SELECT 1 FROM messages WHERE source_no = no AND type = 'publish'
    AND seq > (SELECT coalesce(max(last_seq), 0) FROM series_blocks WHERE entity_no = no)
    LIMIT ${Math.ceil(BLOCK_WEIGHT / MESSAGE_WEIGHT)})) AS count
  FROM entities WHERE no > ? ORDER BY no LIMIT ${ENTITIES_A_SLICE}`;

export class SeriesPacker {
  readonly #store: Store;
  /** Roughly what each entity's unpacked publishes weigh. It only says when to look. */
  readonly #weights = new Map<number, number>();
  readonly #due = new Set<number>();
  #hasCounted = false;

  constructor(store: Store) {
    this.#store = store;
  }

  published(entityNo: number, data: string): void {
    this.#setWeight(entityNo, (this.#weights.get(entityNo) ?? 0) + weightOf(data));
  }

  /** Entities take turns, a block each, until none has a full one. */
  async pack(): Promise<void> {
    if (!this.#hasCounted) await this.#countStored();
    for (const entityNo of this.#due) {
      const block = await this.#store.readWith<Block | number>(SERIES_THREAD, 'packBlock', entityNo);
      if (typeof block !== 'number') await this.#store.write(() => this.#save(entityNo, block));
      this.#due.delete(entityNo);
      this.#setWeight(entityNo, typeof block === 'number' ? block : BLOCK_WEIGHT);
    }
  }

  #setWeight(entityNo: number, weight: number): void {
    this.#weights.set(entityNo, weight);
    if (weight >= BLOCK_WEIGHT) this.#due.add(entityNo);
  }

  /** What was stored before this start, perhaps by a release that packed nothing. */
  async #countStored(): Promise<void> {
    for (let after: number | undefined = 0; after !== undefined; ) {
      const rows: { no: number; count: number }[] = await this.#store.read(COUNT_UNPACKED, after);
      for (const { no, count } of rows)
        this.#setWeight(no, Math.max(count * MESSAGE_WEIGHT, this.#weights.get(no) ?? 0));
      after = rows.at(-1)?.no;
    }
    this.#hasCounted = true;
  }

  #save(entityNo: number, { afterSeq, lastSeq, messages, minTime, maxTime, hasAllFields, columns }: Block): void {
    const store = this.#store;
    const left = store.count(
      `SELECT count(*) FROM ${PUBLISHES_OF} AND seq > ? AND seq <= ?`,
      entityNo,
      afterSeq,
      lastSeq,
    );
    // Some were pruned while the block was being made.
    if (left !== messages) return;
    const values = [lastSeq, afterSeq, entityNo, minTime, maxTime, Number(hasAllFields)];
    store.run('INSERT INTO series_blocks VALUES (?, ?, ?, ?, ?, ?)', ...values);
    for (const [field, { buffer }] of columns) {
      store.run('INSERT INTO series_columns VALUES (?, ?, ?)', lastSeq, field, Buffer.from(buffer));
    }
  }
}
