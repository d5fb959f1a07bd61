import type Database from 'better-sqlite3';
import { folded, sortKey } from '../base/text-order.js';

/** Positional values, or one object of named ones. */
export type Parameters = readonly unknown[];

/** Statements on one connection, each prepared once. SQL text must come from our source; values go in parameters. */
export class Queries {
  readonly db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(db: Database.Database) {
    this.db = db;
    // SQLite's own lower() and NOCASE know only ASCII.
    for (const [name, convert] of Object.entries({ folded, sort_key: sortKey })) {
      db.function(name, { deterministic: true }, (text) => (typeof text === 'string' ? convert(text) : text));
    }
  }

  get<Row>(sql: string, ...parameters: Parameters): Row | undefined {
    return this.#statement(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: Parameters): Row[] {
    return this.#statement(sql).all(...parameters) as Row[];
  }

  /** As `all`, but it stops with the row that takes the sum of their sizes to `maxSize`. */
  allUpTo<Row>(maxSize: number, sizeOf: (row: Row) => number, sql: string, ...parameters: Parameters): Row[] {
    const rows: Row[] = [];
    let size = 0;
    for (const row of this.#statement(sql).iterate(...parameters) as Iterable<Row>) {
      rows.push(row);
      size += sizeOf(row);
      if (size >= maxSize) break;
    }
    return rows;
  }

  /** The one number that `sql` selects, or 0. */
  count(sql: string, ...parameters: Parameters): number {
    return Number(Object.values(this.get<object>(sql, ...parameters) ?? {})[0] ?? 0);
  }

  run(sql: string, ...parameters: Parameters): Database.RunResult {
    return this.#statement(sql).run(...parameters);
  }

  #statement(sql: string): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

/** Joins the conditions whose value is given. Each has one `?`. */
export function whereClause(conditions: Readonly<Record<string, unknown>>): { where: string; parameters: unknown[] } {
  const given = Object.entries(conditions).filter(([, value]) => value !== undefined);
  return { where: given.map(([sql]) => sql).join(' AND ') || '1', parameters: given.map(([, value]) => value) };
}
