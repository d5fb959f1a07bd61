// Runs long reads on a connection of its own, since a SQLite call blocks whichever thread makes it.
import Database from 'better-sqlite3';
import { workerData } from 'piscina';
import { type Parameters, Queries } from './queries.js';

export interface ReadTask {
  readonly sql: string;
  readonly parameters: Parameters;
}

/** Also for the modules that `Store.readWith` runs on this thread. */
export const queries = new Queries(new Database((workerData as { path: string }).path, { readonly: true }));

/** Closing by hand lets the writer, as the last connection, fold the log into the file. */
export function close(): void {
  queries.db.close();
}

export default ({ sql, parameters }: ReadTask): unknown[] => queries.all(sql, ...parameters);
