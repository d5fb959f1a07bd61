// Folders for entities. They nest, and mean nothing to routing.

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import { changesBetween } from '../accounts/audit-changes.js';
import type { Actor } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, invalid, notFound } from '../base/errors.js';
import { nameSchema, type Page, type PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';

const MAX_DIRECTORIES = 5000;

export const directoryInputSchema = z.strictObject({ name: nameSchema, parentId: z.string().nullish() });
type DirectoryInput = z.infer<typeof directoryInputSchema>;

export const directorySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    parentId: z.string().nullable(),
    entityCount: z.int().describe('Directly in it.'),
    createdAt: z.string(),
  })
  .meta({ id: 'Directory' });
export type Directory = z.infer<typeof directorySchema>;

const COLUMNS = `id, name, parent_id AS parentId, created_at AS createdAt,
  (SELECT count(*) FROM entities WHERE directory_id = directories.id) AS entityCount`;

/** Selects the id of the directory `?`, and of all below it. */
export const SUBTREE = `WITH RECURSIVE tree (id) AS
  (SELECT ? UNION SELECT directories.id FROM directories JOIN tree ON parent_id = tree.id) SELECT id FROM tree`;

type Row = Omit<Directory, 'createdAt'> & { createdAt: number };

const directoryOf = (row: Row): Directory => ({ ...row, createdAt: toIso(row.createdAt) });

const LIST_FIELDS: ListFields = {
  text: { name: 'name' },
  values: { entityCount: 'entityCount', createdAt: 'created_at' },
};

export class Directories {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #clock: Clock;

  constructor(store: Store, audit: AuditLog, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#clock = clock;
  }

  get(accountId: string, id: string): Directory {
    const sql = `SELECT ${COLUMNS} FROM directories WHERE id = ? AND account_id = ?`;
    const row = this.#store.get<Row>(sql, id, accountId);
    if (!row) throw notFound('Directory');
    return directoryOf(row);
  }

  list(accountId: string, query: PageQuery): Promise<Page<Directory>> {
    const where = { 'account_id = ?': accountId };
    return this.#store.page(
      { columns: COLUMNS, from: 'directories', where, fields: LIST_FIELDS, orderBy: 'name, id' },
      query,
      directoryOf,
    );
  }

  create(actor: Actor, { name, parentId = null }: DirectoryInput): Promise<Directory> {
    return this.#store.write(() => {
      const accountId = actor.account.id;
      if (this.#store.count('SELECT count(*) FROM directories WHERE account_id = ?', accountId) >= MAX_DIRECTORIES) {
        throw conflict(`An account has at most ${MAX_DIRECTORIES} directories.`);
      }
      const id = randomUUID();
      this.#assertPlace(accountId, id, name, parentId);
      this.#store.run('INSERT INTO directories VALUES (?, ?, ?, ?, ?)', id, accountId, parentId, name, this.#clock());
      this.#audit.record(actor, 'create', 'directory', { id, name }, { parentId });
      return this.get(accountId, id);
    });
  }

  update(actor: Actor, id: string, changes: Partial<DirectoryInput>): Promise<Directory> {
    return this.#store.write(() => {
      const before = this.get(actor.account.id, id);
      const { name, parentId = null } = { ...before, ...changes };
      this.#assertPlace(actor.account.id, id, name, parentId);
      this.#store.run('UPDATE directories SET name = ?, parent_id = ? WHERE id = ?', name, parentId, id);
      this.#audit.record(
        actor,
        'update',
        'directory',
        { id, name },
        changesBetween(before, { ...before, name, parentId }),
      );
      return this.get(actor.account.id, id);
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.#store.write(() => {
      const directory = this.get(actor.account.id, id);
      if (directory.entityCount > 0 || this.#store.get('SELECT 1 FROM directories WHERE parent_id = ?', id)) {
        throw conflict('The directory is not empty.');
      }
      this.#store.run('DELETE FROM directories WHERE id = ?', id);
      this.#audit.record(actor, 'delete', 'directory', directory);
    });
  }

  #assertPlace(accountId: string, id: string, name: string, parentId: string | null): void {
    if (parentId !== null) {
      this.get(accountId, parentId);
      if (this.#store.get(`${SUBTREE} WHERE id = ?`, id, parentId)) {
        throw invalid('parentId: a directory cannot be moved into itself');
      }
    }
    const sql = 'SELECT 1 FROM directories WHERE account_id = ? AND parent_id IS ? AND name = ? AND id != ?';
    if (this.#store.get(sql, accountId, parentId, name, id)) {
      throw conflict(`A directory named "${name}" exists there already.`);
    }
  }
}
