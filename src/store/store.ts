// The one writing connection. Writes of one event-loop turn share a commit, and nobody is answered before it.
// When they are too many for one, their owners take turns.

import { closeSync, existsSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { AsyncScope } from '../base/async-scope.js';
import { unavailable } from '../base/errors.js';
import { FairQueue } from '../base/fairness/fair-queue.js';
import { NOBODY, type Owner } from '../base/fairness/owner.js';
import { TimeSlice } from '../base/fairness/time-slice.js';
import { MB } from '../base/units.js';
import type { Page, PageQuery } from '../base/validation.js';
import { type ListFields, orderOf, searchIn } from './listing.js';
import { dueMigrations, migrate, type Schema } from './migrations.js';
import { type Parameters, Queries, whereClause } from './queries.js';
import type { ReadTask } from './reader-thread.js';
import { READER_THREAD, Readers } from './readers.js';

export const databasePath = (dataDir: string): string => join(dataDir, 'sallyport.db');

const WAL_KEPT_BYTES = 32 * MB;
const PAGE_CACHE_KB = 4096;

interface Write {
  readonly owner: Owner;
  readonly check: (() => void) | undefined;
  readonly work: () => unknown;
  readonly resolve: (result: never) => void;
  readonly reject: (error: unknown) => void;
}

export interface PageRequest {
  /** Default: all. */
  readonly columns?: string;
  readonly from: string;
  /** As `whereClause` takes them. */
  readonly where: Readonly<Record<string, unknown>>;
  readonly fields: ListFields;
  /** Unless the query sorts. */
  readonly orderBy: string;
}

function open(path: string, schemas: readonly Schema[]): Database.Database {
  // SQLite gives its log and index the mode of the main file.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
  const db = new Database(path);
  try {
    // Refuses a newer release's file before a pragma can write to it.
    dueMigrations(db, schemas);
    // It lets pruning give disk back. Setting it again would be a write, and a start must not need room.
    if (db.pragma('page_count', { simple: true }) === 0) db.pragma('auto_vacuum = INCREMENTAL');
    db.pragma('journal_mode = WAL');
    // The driver's default, NORMAL, can lose acknowledged writes in a power cut.
    db.pragma('synchronous = FULL');
    db.pragma('foreign_keys = ON');
    db.pragma('temp_store = MEMORY');
    // The default of 16 MB fills with rows that were written once, and the system caches the file anyway.
    db.pragma(`cache_size = -${PAGE_CACHE_KB}`);
    db.pragma(`journal_size_limit = ${WAL_KEPT_BYTES}`);
    migrate(db, schemas);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

export class Store extends Queries {
  /** Writes with no owner may depend on each other, so they keep their order, and none waits for a later commit. */
  readonly #ownerless: Write[] = [];
  readonly #owned = new FairQueue<Write>();
  readonly #slice = new TimeSlice();
  #isCommitDue = false;
  #effects: (() => void)[] = [];
  #undos: (() => void)[] = [];
  readonly #readers = new Readers(this.db.name);
  readonly #readingFor = new AsyncScope<Owner>();
  /** The check of each `onCondition` call that has not written yet. */
  readonly #condition = new AsyncScope<{ check?: () => void }>();
  #watchCount = 0;
  #isClosed = false;

  constructor(dataDir: string, schemas: readonly Schema[]) {
    super(open(databasePath(dataDir), schemas));
  }

  /**
   * Runs `work`, which must be synchronous, all or nothing, and resolves once it is on disk. Name the `owner` of a write
   * that callers can send in bulk. It then waits for its turn, and later writes of others may pass it.
   */
  write<Result>(work: () => Result, owner = NOBODY): Promise<Result> {
    if (this.#isClosed) return Promise.reject(unavailable('shutting_down', 'The server is shutting down.'));
    const condition = this.#condition.value;
    const check = condition?.check;
    if (condition) condition.check = undefined;
    return new Promise((resolve, reject) => {
      (owner === NOBODY ? this.#ownerless : this.#owned).push({ owner, check, work, resolve, reject });
      if (owner !== NOBODY) this.#slice.noteWorkOf(owner);
      this.#commitSoon();
    });
  }

  /** Runs `task` unless `check` throws. It runs again inside the task's first write, so nothing can come between. */
  async onCondition<Result>(check: () => void, task: () => Promise<Result>): Promise<Result> {
    check();
    const condition: { check?: () => void } = { check };
    try {
      return await this.#condition.run(condition, task);
    } finally {
      condition.check = undefined;
    }
  }

  /** Inside `write`: runs `effect` if, and just after, the work is committed. For wake-ups and state held in memory. */
  afterCommit(effect: () => void): void {
    this.#effects.push(effect);
  }

  /** Inside `write`: runs `undo` if the work is not committed. For what the work had to change in memory at once. */
  afterRollback(undo: () => void): void {
    this.#undos.push(undo);
  }

  /**
   * Calls `changed`, which must not use the store, in the midst of each such change to one of the tables. It is called
   * again if the change is undone, since a cache may have been filled from it meanwhile.
   */
  watch(tables: readonly string[], changes: readonly ('INSERT' | 'UPDATE' | 'DELETE')[], changed: () => void): void {
    const name = `watch_${this.#watchCount++}`;
    this.db.function(name, () => {
      changed();
      this.afterRollback(changed);
    });
    for (const table of tables) {
      for (const change of changes) {
        this.db.exec(`CREATE TEMP TRIGGER ${name}_${table}_${change} AFTER ${change} ON ${table}
                      BEGIN SELECT ${name}(); END`);
      }
    }
  }

  /** The long reads of `task` take the owner's turns. All others share those of one account. */
  readingFor<Result>(owner: Owner, task: () => Result | Promise<Result>): Promise<Result> {
    return this.#readingFor.run(owner, task);
  }

  /** A read that may take long, on another thread. It sees all that has been committed. */
  read<Row>(sql: string, ...parameters: Parameters): Promise<Row[]> {
    return this.readWith(READER_THREAD, 'default', { sql, parameters } satisfies ReadTask);
  }

  /** As `read`, for work on the rows too: calls an export of a built module, which reads through the thread's `queries`. */
  readWith<Result>(filename: string, name: string, task: unknown): Promise<Result> {
    if (this.#isClosed) return Promise.reject(unavailable('shutting_down', 'The server is shutting down.'));
    return this.#readers.run(this.#readingFor.value ?? NOBODY, filename, name, task, () => {
      // The log starts over only when no reader is in it, so reads that follow each other would let it grow for ever.
      if (this.#logBytes() > WAL_KEPT_BYTES) void this.checkpoint();
    });
  }

  /** Folds the log into the file, which is also when a file with fewer pages gets shorter. */
  checkpoint(): Promise<void> {
    return this.#readers.pauseFor(() => this.#foldLog());
  }

  /** One page of rows and the count of all, from the reader thread. */
  async page<Row, Item>(
    request: PageRequest,
    { page, limit, search, sort }: PageQuery,
    shape: (row: Row) => Item,
  ): Promise<Page<Item>> {
    const { where, parameters } = whereClause({ ...request.where, ...searchIn(request.fields, search) });
    const order = orderOf(request.fields, sort, request.orderBy);
    const select = `SELECT ${request.columns ?? '*'} FROM ${request.from} WHERE ${where} ORDER BY ${order}`;
    const [rows, counted] = await Promise.all([
      this.read<Row>(`${select} LIMIT ? OFFSET ?`, ...parameters, limit, (page - 1) * limit),
      this.read<{ total: number }>(`SELECT count(*) AS total FROM ${request.from} WHERE ${where}`, ...parameters),
    ]);
    return { items: rows.map(shape), page, limit, total: counted[0]?.total ?? 0 };
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    while (this.#hasWrites()) this.#commit();
    await this.#readers.close();
    this.db.close();
  }

  #logBytes(): number {
    return statSync(`${this.db.name}-wal`, { throwIfNoEntry: false })?.size ?? 0;
  }

  #foldLog(): void {
    try {
      this.db.pragma('wal_checkpoint(PASSIVE)');
    } catch {
      // On a full disk the log stays as it is, and reading must go on.
    }
  }

  #hasWrites(): boolean {
    return this.#ownerless.length + this.#owned.size > 0;
  }

  #commitSoon(): void {
    if (this.#isCommitDue) return;
    this.#isCommitDue = true;
    setImmediate(() => {
      this.#isCommitDue = false;
      if (this.#hasWrites()) this.#commit();
      if (this.#hasWrites()) this.#commitSoon();
    });
  }

  #commit(): void {
    const group = this.#ownerless.splice(0);
    let answers: (() => void)[];
    try {
      this.run('BEGIN IMMEDIATE');
      answers = group.map((write) => this.#apply(write));
      this.#applyOwned(group, answers);
      this.run('COMMIT');
    } catch (error) {
      this.#effects = [];
      // Those that wait would meet the same fault.
      while (this.#owned.size > 0) group.push(this.#owned.take() as Write);
      for (const { reject } of group) reject(error);
      if (this.db.inTransaction) this.run('ROLLBACK');
      this.#undoFrom(0);
      return;
    }
    this.#undos = [];
    for (const answer of answers) answer();
    for (const effect of this.#effects.splice(0)) effect();
  }

  /** Adds to the commit for one slice of time, and at least one write. */
  #applyOwned(group: Write[], answers: (() => void)[]): void {
    let time = performance.now();
    const deadline = time + this.#slice.ms;
    // What these writes ask for in turn belongs to the next commit.
    for (let left = this.#owned.size; left > 0 && time < deadline; left--) {
      const write = this.#owned.take() as Write;
      const startedAt = time;
      group.push(write);
      answers.push(this.#apply(write));
      time = performance.now();
      this.#owned.charge(write.owner, time - startedAt);
    }
  }

  /** Runs one write in its own savepoint, and returns how to answer its caller. */
  #apply({ check, work, resolve, reject }: Write): () => void {
    const earlierEffects = this.#effects.length;
    const earlierUndos = this.#undos.length;
    this.run('SAVEPOINT write');
    try {
      check?.();
      const result = work();
      this.run('RELEASE write');
      return () => resolve(result as never);
    } catch (error) {
      // On a full disk SQLite rolls the whole transaction back by itself.
      if (!this.db.inTransaction) throw error;
      this.run('ROLLBACK TO write');
      this.run('RELEASE write');
      this.#effects.length = earlierEffects;
      this.#undoFrom(earlierUndos);
      return () => reject(error);
    }
  }

  #undoFrom(index: number): void {
    for (const undo of this.#undos.splice(index).reverse()) undo();
  }
}
