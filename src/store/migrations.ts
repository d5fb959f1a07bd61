import type Database from 'better-sqlite3';

/** An area's tables. Migration N is `migrations[N - 1]`; once released it is never edited, only followed. */
export interface Schema {
  readonly area: string;
  readonly migrations: readonly string[];
}

/** The areas that are behind, with the migrations that each lacks. Throws on a file from a newer release. */
export function dueMigrations(db: Database.Database, schemas: readonly Schema[]): (Schema & { due: string[] })[] {
  const isNew = !db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'schema_versions'").get();
  const rows = isNew ? [] : db.prepare<[], [string, number]>('SELECT area, version FROM schema_versions').raw().all();
  const applied = new Map(rows);
  for (const [area, version] of applied) {
    if (version <= (schemas.find((schema) => schema.area === area)?.migrations.length ?? 0)) continue;
    throw new Error(
      `${db.name} was written by a newer release of Sallyport (${area}, version ${version}). Upgrade to open it.`,
    );
  }
  return schemas
    .map((schema) => ({ ...schema, due: schema.migrations.slice(applied.get(schema.area) ?? 0) }))
    .filter(({ due }) => due.length > 0);
}

/** Brings every area up to date in one transaction. Throws, changing nothing, on a file from a newer release. */
export function migrate(db: Database.Database, schemas: readonly Schema[]): void {
  db.transaction(() => {
    db.exec('CREATE TABLE IF NOT EXISTS schema_versions (area TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT');
    for (const { area, migrations, due } of dueMigrations(db, schemas)) {
      for (const migration of due) db.exec(migration);
      db.prepare('INSERT OR REPLACE INTO schema_versions VALUES (?, ?)').run(area, migrations.length);
    }
  }).immediate();
}
