// Inserts the messages of one write several at a time, which costs a quarter less than a statement for each.
import type { Store } from '../store/store.js';

const ROWS_A_STATEMENT = 32;

const INSERTS = Array.from({ length: ROWS_A_STATEMENT }, (_, index) => {
  const rows = Array.from({ length: index + 1 }, () => '(?, ?, ?, ?, ?, ?, ?)').join(', ');
  return `INSERT INTO messages
          SELECT NULL, ?, column1, ?, ?, column2, ?, column3, column4, column5, column6, column7 FROM (VALUES ${rows})`;
});

interface Source {
  readonly account: { readonly id: string };
  readonly source: string;
  readonly entity?: { readonly no: number };
}

type Columns = [
  type: string,
  dest: string | null,
  sentAt: number,
  givenTimestamp: string | null,
  validation: string,
  tags: string,
  data: string,
];

/** It serves one account within one write. Nothing else may add a message until its last `flush`. */
export class MessageWriter {
  readonly #store: Store;
  readonly #receivedAt: number;
  #lastSeq: number | undefined;
  #source: Source | undefined;
  #values: unknown[] = [];
  #count = 0;

  constructor(store: Store, receivedAt: number) {
    this.#store = store;
    this.#receivedAt = receivedAt;
  }

  /** Returns the `seq` that the row will have. Flush before another row refers to it. */
  add(source: Source, ...columns: Columns): number {
    if (source.source !== this.#source?.source || this.#count === ROWS_A_STATEMENT) this.flush();
    this.#source = source;
    this.#values.push(...columns);
    this.#count++;
    this.#lastSeq = (this.#lastSeq ?? this.#store.count('SELECT max(seq) FROM messages')) + 1;
    return this.#lastSeq;
  }

  flush(): void {
    if (this.#count === 0) return;
    const { account, source, entity } = this.#source as Source;
    const sql = INSERTS[this.#count - 1] as string;
    this.#store.run(sql, account.id, entity?.no ?? null, source, this.#receivedAt, ...this.#values);
    this.#values = [];
    this.#count = 0;
  }
}
