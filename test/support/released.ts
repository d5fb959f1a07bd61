import { renameSync, rmSync } from 'node:fs';
import Database from 'better-sqlite3';
import { SCHEMAS } from '../../src/app/schemas.js';
import { migrate } from '../../src/store/migrations.js';
import { databasePath } from '../../src/store/store.js';

const RELEASED_AREAS = ['accounts', 'outbox', 'scans', 'messaging', 'workflows', 'key-check'];

/** Release 0.1.0 had one migration in each of its areas. */
export const RELEASED_SCHEMAS = SCHEMAS.filter(({ area }) => RELEASED_AREAS.includes(area)).map((schema) => ({
  ...schema,
  migrations: schema.migrations.slice(0, 1),
}));

/** Rewrites a stopped server's database as release 0.1.0 would have it, with the rows and columns that it knew. */
export function asReleased(dataDir: string): void {
  const path = databasePath(dataDir);
  const db = new Database(`${path}.released`);
  db.pragma('foreign_keys = OFF');
  migrate(db, RELEASED_SCHEMAS);
  db.prepare('ATTACH ? AS present').run(path);
  const columnsOf = (table: string, schema: string) =>
    db.prepare('SELECT name FROM pragma_table_info(?, ?)').pluck().all(table, schema) as string[];
  const tables = `SELECT name FROM main.sqlite_schema
                  WHERE type = 'table' AND name <> 'schema_versions' AND name NOT LIKE 'sqlite_%'`;
  for (const table of db.prepare(tables).pluck().all() as string[]) {
    const present = columnsOf(table, 'present');
    const columns = columnsOf(table, 'main')
      .filter((name) => present.includes(name))
      .map((name) => `"${name}"`);
    if (columns.length === 0) continue;
    db.exec(`INSERT OR REPLACE INTO main.${table} (${columns}) SELECT ${columns} FROM present.${table}`);
  }
  db.close();
  for (const suffix of ['-wal', '-shm']) rmSync(path + suffix, { force: true });
  renameSync(`${path}.released`, path);
}
