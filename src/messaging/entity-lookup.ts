// Finds entities by name, id or resource path, and builds resource paths.
import type { Principal } from '../accounts/principal.js';
import { forbidden, invalid, notFound } from '../base/errors.js';
import type { Store } from '../store/store.js';
import type { EntityRef } from './events.js';

export interface EntityRow {
  readonly no: number;
  readonly id: string;
  readonly name: string;
  readonly service_id: string | null;
  readonly last_seen_at: number | null;
  /** Heard from since it last went offline. */
  readonly is_watched: number;
}

const SELECT = 'SELECT no, id, name, service_id, last_seen_at, is_watched FROM entities';

/** The end of a resource path, which is the part that is stored. */
export const entityTail = (name: string): string => `entity:${name}`;

/** The same for a person or a program that is no device. */
export const callerTail = ({ user, key }: Principal): string => (user ? `user:${user.email}` : `key:${key?.name}`);

/** The id of the entity whose key is calling. */
export function requireEntity({ entityId }: Principal): string {
  if (entityId) return entityId;
  throw forbidden("This route is for devices, and needs an entity's key. POST /api/entities makes one.");
}

export class EntityLookup {
  readonly #store: Store;
  readonly #region: string;

  constructor(store: Store, region: string) {
    this.#store = store;
    this.#region = region;
  }

  pathOf(accountId: string, tail: string): string {
    return `${accountId}:${this.#region}:${tail}`;
  }

  refOf(accountId: string, { no, id, name }: Pick<EntityRow, 'no' | 'id' | 'name'>): EntityRef {
    return { id, name, resourcePath: this.pathOf(accountId, entityTail(name)), tags: this.tagsOf(no) };
  }

  tagsOf(no: number): string[] {
    const tags = this.#store.get<{ tags: string }>('SELECT tags FROM entity_details WHERE no = ?', no)?.tags;
    return JSON.parse(tags ?? '[]') as string[];
  }

  /** Throws a 404 when the account has none such. */
  byId(accountId: string, id: string): EntityRow {
    const row = this.#byId(accountId, id);
    if (!row) throw notFound('Entity');
    return row;
  }

  /** The entity whose key is calling. */
  caller(principal: Principal): EntityRow {
    return this.byId(principal.account.id, requireEntity(principal));
  }

  /** By resource path, name or id. */
  find(accountId: string, reference: string): EntityRow | undefined {
    const sql = `${SELECT} WHERE account_id = ? AND name = ?`;
    return (
      this.#store.get<EntityRow>(sql, accountId, this.#nameIn(accountId, reference)) ?? this.#byId(accountId, reference)
    );
  }

  /** As `find`, but an unknown entity is a 400 that names the field. */
  resolve(accountId: string, reference: string, field: string): EntityRow {
    const row = this.find(accountId, reference);
    if (!row) throw invalid(`${field}: there is no entity ${JSON.stringify(reference)}`);
    return row;
  }

  /** For history, where a name also stands for the entity that last had it. Zero is no entity's number. */
  numberOf(accountId: string, reference: string): number {
    const sql = 'SELECT no FROM former_entity_names WHERE account_id = ? AND name = ?';
    return this.find(accountId, reference)?.no ?? this.#store.count(sql, accountId, this.#nameIn(accountId, reference));
  }

  #byId(accountId: string, id: string): EntityRow | undefined {
    return this.#store.get<EntityRow>(`${SELECT} WHERE id = ? AND account_id = ?`, id, accountId);
  }

  #nameIn(accountId: string, reference: string): string {
    const prefix = this.pathOf(accountId, entityTail(''));
    return reference.startsWith(prefix) ? reference.slice(prefix.length) : reference;
  }
}
