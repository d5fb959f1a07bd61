// What an import of advisories leaves on disk: one SQLite file, read in place, so that it costs no memory.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import type { Ecosystem } from 'sallyport/formats';
import { canonicalName } from '../versions/ecosystems.js';
import type { Advisory, Affected } from './advisory.js';

const FILE_NAME = 'advisories.sqlite';
const FORMAT = 1;

// A withdrawn advisory has a row and no packages, so that it hides its copy in an older import.
const SCHEMA = `
  CREATE TABLE advisories (id TEXT PRIMARY KEY, modified TEXT NOT NULL, advisory TEXT NOT NULL);
  CREATE TABLE packages (advisory_id TEXT NOT NULL, ecosystem TEXT NOT NULL, name TEXT NOT NULL, artifact TEXT,
                         affected TEXT NOT NULL);
  PRAGMA user_version = ${FORMAT};`;
const INDEXES = `
  CREATE INDEX packages_by_name ON packages (name, ecosystem);
  CREATE INDEX packages_by_artifact ON packages (artifact) WHERE artifact IS NOT NULL;`;

export interface AffectedPackage {
  readonly ecosystem: Ecosystem;
  readonly name: string;
  readonly affected: Affected;
}

function open(directory: string, options?: Sqlite.Options): Sqlite.Database {
  const Database = createRequire(import.meta.url)('better-sqlite3') as typeof Sqlite;
  return new Database(join(directory, FILE_NAME), options);
}

export class AdvisoryWriter {
  readonly #database: Sqlite.Database;
  readonly #modified: Sqlite.Statement<[string], string>;
  readonly #insertAdvisory: Sqlite.Statement;
  readonly #insertPackage: Sqlite.Statement;

  constructor(directory: string) {
    const database = open(directory);
    database.exec(`${SCHEMA} CREATE INDEX packages_by_advisory ON packages (advisory_id); BEGIN`);
    this.#database = database;
    this.#modified = database.prepare<[string], string>('SELECT modified FROM advisories WHERE id = ?').pluck();
    this.#insertAdvisory = database.prepare('INSERT OR REPLACE INTO advisories VALUES (?, ?, ?)');
    this.#insertPackage = database.prepare('INSERT INTO packages VALUES (?, ?, ?, ?, ?)');
  }

  /** Of two copies of an advisory, the one modified last is kept. */
  add(advisory: Advisory, modified: string, packages: readonly AffectedPackage[]): void {
    const earlier = this.#modified.get(advisory.id);
    if (earlier !== undefined && earlier > modified) return;
    if (earlier !== undefined) this.#database.prepare('DELETE FROM packages WHERE advisory_id = ?').run(advisory.id);
    this.#insertAdvisory.run(advisory.id, modified, JSON.stringify(advisory));
    for (const { ecosystem, name, affected } of packages) {
      const artifact = ecosystem === 'Maven' ? (name.split(':')[1] ?? null) : null;
      this.#insertPackage.run(
        advisory.id,
        ecosystem,
        canonicalName(ecosystem, name),
        artifact,
        JSON.stringify(affected),
      );
    }
  }

  /** Returns the number of advisories that name a package. */
  finish(): number {
    this.#database.exec(`${INDEXES} COMMIT`);
    return this.#database.prepare('SELECT count(DISTINCT advisory_id) FROM packages').pluck().get() as number;
  }

  close(): void {
    this.#database.close();
  }
}

export class AdvisoryReader {
  readonly #packages: Sqlite.Statement<[string, string], { id: string; affected: string }>;
  readonly #namesOfArtifact: Sqlite.Statement<[string], string>;
  readonly #advisory: Sqlite.Statement<[string], { modified: string; advisory: string }>;

  constructor(directory: string) {
    const database = open(directory, { readonly: true });
    const format = database.pragma('user_version', { simple: true });
    if (format !== FORMAT) throw new Error(`${directory} holds advisories in format ${format}: upgrade Sallyport`);
    this.#packages = database.prepare(
      'SELECT advisory_id AS id, affected FROM packages WHERE name = ? AND ecosystem = ?',
    );
    this.#namesOfArtifact = database
      .prepare<[string], string>('SELECT DISTINCT name FROM packages WHERE artifact = ?')
      .pluck();
    this.#advisory = database.prepare('SELECT modified, advisory FROM advisories WHERE id = ?');
  }

  concerning(ecosystem: Ecosystem, name: string): { id: string; affected: Affected }[] {
    const rows = this.#packages.all(canonicalName(ecosystem, name), ecosystem);
    return rows.map(({ id, affected }) => ({ id, affected: JSON.parse(affected) }));
  }

  /** The Maven coordinates that end in `artifact`. */
  namesOfArtifact(artifact: string): string[] {
    return this.#namesOfArtifact.all(artifact);
  }

  get(id: string): { modified: string; advisory: Advisory } | undefined {
    const row = this.#advisory.get(id);
    return row && { modified: row.modified, advisory: JSON.parse(row.advisory) };
  }
}
