// A service is a named list of actions, against which its entities' publishes are validated.

import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import { changesBetween } from '../accounts/audit-changes.js';
import type { Actor } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, invalid, notFound } from '../base/errors.js';
import { KB, MB } from '../base/units.js';
import { nameSchema, type Page, type PageQuery } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import { type Action, actionsSchema } from './rules.js';

export const MAX_SERVICE_BYTES = 64 * KB;
const MAX_SERVICES = 1000;
const CACHE_CHARS = 4 * MB;

export const serviceInputSchema = z.strictObject({ name: nameSchema, actions: actionsSchema });
type ServiceInput = z.infer<typeof serviceInputSchema>;

export const serviceSchema = z
  .object({ id: z.string(), name: z.string(), actions: actionsSchema, entityCount: z.int(), createdAt: z.string() })
  .meta({ id: 'Service' });
export type Service = z.infer<typeof serviceSchema>;

const COLUMNS = `id, name, actions, created_at AS createdAt,
  (SELECT count(*) FROM entities WHERE service_id = services.id) AS entityCount`;

type Row = Omit<Service, 'actions' | 'createdAt'> & { actions: string; createdAt: number };

const serviceOf = (row: Row): Service => ({
  ...row,
  actions: JSON.parse(row.actions) as Action[],
  createdAt: toIso(row.createdAt),
});

const LIST_FIELDS: ListFields = {
  text: { name: 'name' },
  values: { entityCount: 'entityCount', createdAt: 'created_at' },
};

export class Services {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #clock: Clock;
  /** By their stored text, so that an edit needs no flush. */
  readonly #parsed = new LRUCache<string, Action[]>({
    maxSize: CACHE_CHARS,
    sizeCalculation: (_actions, text) => text.length,
    memoMethod: (text) => JSON.parse(text) as Action[],
  });

  constructor(store: Store, audit: AuditLog, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#clock = clock;
  }

  actionsOf(id: string): readonly Action[] {
    const row = this.#store.get<{ actions: string }>('SELECT actions FROM services WHERE id = ?', id);
    return row ? this.#parsed.memo(row.actions) : [];
  }

  /** Throws a 400 when the account has none such. */
  idOf(accountId: string, idOrName: string): string {
    const sql = 'SELECT id FROM services WHERE account_id = ? AND ? IN (id, name)';
    const row = this.#store.get<{ id: string }>(sql, accountId, idOrName);
    if (!row) throw invalid(`service: there is no service ${JSON.stringify(idOrName)}`);
    return row.id;
  }

  get(accountId: string, id: string): Service {
    const row = this.#store.get<Row>(`SELECT ${COLUMNS} FROM services WHERE id = ? AND account_id = ?`, id, accountId);
    if (!row) throw notFound('Service');
    return serviceOf(row);
  }

  list(accountId: string, query: PageQuery): Promise<Page<Service>> {
    const request = {
      columns: COLUMNS,
      from: 'services',
      where: { 'account_id = ?': accountId },
      fields: LIST_FIELDS,
      orderBy: 'name',
    };
    return this.#store.page(request, query, serviceOf);
  }

  create(actor: Actor, { name, actions }: ServiceInput): Promise<Service> {
    return this.#store.write(() => {
      const accountId = actor.account.id;
      if (this.#store.count('SELECT count(*) FROM services WHERE account_id = ?', accountId) >= MAX_SERVICES) {
        throw conflict(`An account has at most ${MAX_SERVICES} services.`);
      }
      const id = randomUUID();
      this.#assertNameFree(accountId, name, id);
      const values = [id, accountId, name, JSON.stringify(actions), this.#clock()];
      this.#store.run('INSERT INTO services VALUES (?, ?, ?, ?, ?)', ...values);
      this.#audit.record(actor, 'create', 'service', { id, name });
      return this.get(accountId, id);
    });
  }

  update(actor: Actor, id: string, changes: Partial<ServiceInput>): Promise<Service> {
    return this.#store.write(() => {
      const before = this.get(actor.account.id, id);
      const { name, actions } = { ...before, ...changes };
      this.#assertNameFree(actor.account.id, name, id);
      this.#store.run('UPDATE services SET name = ?, actions = ? WHERE id = ?', name, JSON.stringify(actions), id);
      this.#audit.record(
        actor,
        'update',
        'service',
        { id, name },
        changesBetween(before, { ...before, name, actions }),
      );
      return this.get(actor.account.id, id);
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.#store.write(() => {
      const service = this.get(actor.account.id, id);
      if (service.entityCount > 0) throw conflict('An entity still has this service.');
      this.#store.run('DELETE FROM services WHERE id = ?', id);
      this.#audit.record(actor, 'delete', 'service', service);
    });
  }

  #assertNameFree(accountId: string, name: string, id: string): void {
    if (this.#store.get('SELECT 1 FROM services WHERE account_id = ? AND name = ? AND id != ?', accountId, name, id)) {
      throw conflict(`A service named "${name}" exists already.`);
    }
  }
}
