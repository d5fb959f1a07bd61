// The register of devices.

import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import { changesBetween } from '../accounts/audit-changes.js';
import type { IssuedKey, Keys } from '../accounts/keys.js';
import { type Account, ownerOf, type Principal } from '../accounts/principal.js';
import type { Roles } from '../accounts/roles.js';
import type { Clock } from '../base/clock.js';
import { toIso, toIsoOrNull } from '../base/clock.js';
import { conflict, invalid, notFound, Refusal } from '../base/errors.js';
import { describeIssues, type Page } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { AlarmMonitor } from './alarms/alarm-monitor.js';
import { type Directories, SUBTREE } from './directories.js';
import { type EntityLookup, entityTail } from './entity-lookup.js';
import {
  type BulkInput,
  type BulkResult,
  bulkCountSchema,
  type Entity,
  type EntityChanges,
  type EntityInput,
  entityInputSchema,
  type entityQuerySchema,
  type NewEntity,
} from './entity-schema.js';
import type { FileRecords } from './files/file-records.js';
import type { Inboxes } from './inboxes.js';
import type { Presence } from './presence.js';
import type { Services } from './services.js';

const DEFAULT_ROLE = 'entity';
const FROM = 'entities JOIN entity_details USING (no)';
const COLUMNS = '*, (SELECT name FROM services WHERE id = service_id) AS service';

interface Row {
  readonly no: number;
  readonly id: string;
  readonly account_id: string;
  readonly name: string;
  readonly tags: string;
  readonly metadata: string;
  readonly directory_id: string | null;
  readonly service_id: string | null;
  readonly service: string | null;
  readonly offline_after_seconds: number | null;
  readonly last_seen_at: number | null;
  readonly created_at: number;
}

export interface EntityParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly keys: Keys;
  readonly roles: Roles;
  readonly entityLookup: EntityLookup;
  readonly directories: Directories;
  readonly services: Services;
  readonly presence: Presence;
  readonly alarmMonitor: AlarmMonitor;
  readonly inboxes: Inboxes;
  readonly records: FileRecords;
  readonly clock: Clock;
}

function candidatesOf({ entities, start, ...input }: BulkInput): unknown[] {
  if (entities?.length) return entities;
  const { data, error } = bulkCountSchema.safeParse(input);
  if (error) throw invalid(`${describeIssues(error)}. Give a count and a prefix, or a list of entities.`);
  return Array.from({ length: data.count }, (_, index) => ({ name: `${data.prefix}-${start + index}` }));
}

const LIST_FIELDS: ListFields = {
  text: { name: 'name' },
  values: {
    tags: 'sort_key(tags)',
    service: 'sort_key(service)',
    directory: 'sort_key((SELECT name FROM directories WHERE id = directory_id))',
    lastSeenAt: 'last_seen_at',
    createdAt: 'created_at',
  },
};

export class Entities {
  readonly #parts: EntityParts;
  readonly #store: Store;

  constructor(parts: EntityParts) {
    this.#parts = parts;
    this.#store = parts.store;
  }

  get(accountId: string, id: string): Entity {
    return this.#shape(this.#row(accountId, id));
  }

  list(accountId: string, query: z.infer<typeof entityQuerySchema>): Promise<Page<Entity>> {
    const isUnfiled = query.directoryId === 'none';
    const where = {
      'account_id = ?': accountId,
      '? IN (SELECT value FROM json_each(tags))': query.tag,
      'service_id = ?': query.serviceId,
      'directory_id IS ?': isUnfiled ? null : undefined,
      [`directory_id IN (${SUBTREE})`]: isUnfiled ? undefined : query.directoryId,
      ...(query.status && this.#parts.presence.condition(query.status)),
    };
    const request = { columns: COLUMNS, from: FROM, where, fields: LIST_FIELDS, orderBy: 'name' };
    return this.#store.page(request, query, (row: Row) => this.#shape(row));
  }

  create(principal: Principal, input: EntityInput): Promise<NewEntity> {
    return this.#store.write(() => {
      this.#assertRoom(principal.account, 1);
      const entity = this.#insert(principal, input);
      this.#parts.audit.record(principal, 'create', 'entity', entity, { role: entity.role });
      return entity;
    });
  }

  /** One that fails does not stop the rest, but a request that the plan has no room for creates nothing. */
  createMany(principal: Principal, input: BulkInput): Promise<BulkResult> {
    const candidates = candidatesOf(input);
    return this.#store.write(() => {
      this.#assertRoom(principal.account, candidates.length);
      this.#linksOf(principal, input);
      const results = candidates.map((candidate) => this.#tryInsert(principal, input, candidate));
      const created = results.filter(({ status }) => status === 'created').length;
      this.#parts.audit.record(principal, 'bulk_create', 'entity', {}, { requested: candidates.length, created });
      return { results, created };
    }, ownerOf(principal));
  }

  update(principal: Principal, id: string, changes: EntityChanges): Promise<Entity> {
    return this.#store.write(() => {
      const { audit, keys } = this.#parts;
      const row = this.#row(principal.account.id, id);
      const before = this.#shape(row);
      const entity = { ...before, service: row.service_id, ...changes };
      const { name, directoryId, offlineAfterSeconds } = entity;
      const { serviceId, roleId } = this.#linksOf(principal, { ...entity, role: changes.role });
      if (name !== row.name) {
        this.#assertNameFree(row.account_id, name);
        this.#rememberName(row);
      }
      const sql =
        'UPDATE entities SET name = ?, directory_id = ?, service_id = ?, offline_after_seconds = ? WHERE no = ?';
      this.#store.run(sql, name, directoryId, serviceId, offlineAfterSeconds, row.no);
      this.#parts.alarmMonitor.entityRetagged(row.no, entity.tags);
      this.#storeDetails(row.no, entity);
      keys.updateOfEntity(id, name, roleId);
      const after = this.get(row.account_id, id);
      audit.record(principal, 'update', 'entity', after, changesBetween(before, after));
      return after;
    });
  }

  /** The old secret stops working at once. An entity whose key was revoked gets a new one. */
  async rotateKey(principal: Principal, id: string): Promise<NewEntity> {
    const { audit, keys } = this.#parts;
    const { apiKey } = await this.#store.write(() => {
      const entity = this.get(principal.account.id, id);
      if (entity.apiKeyId) return keys.rotateInWrite(principal, entity.apiKeyId);
      const key = this.#issueKey(principal, entity);
      audit.record(principal, 'create', 'api_key', key, { role: key.role, entityId: id });
      return key;
    });
    return { ...this.get(principal.account.id, id), apiKey };
  }

  /** Its key, state, heartbeats, alarm rules and inboxes go with it. Its messages stay in the history. */
  delete(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const { audit, keys, inboxes, records } = this.#parts;
      const row = this.#row(principal.account.id, id);
      this.#parts.alarmMonitor.entityDeleted(row.no);
      keys.deleteOfEntity(id);
      inboxes.close(row.no);
      records.dropRecipient(row.no);
      this.#rememberName(row);
      this.#store.run('DELETE FROM entities WHERE no = ?', row.no);
      audit.record(principal, 'delete', 'entity', row);
    });
  }

  #tryInsert(principal: Principal, defaults: BulkInput, candidate: unknown): BulkResult['results'][number] {
    const { data, error } = entityInputSchema.safeParse(candidate);
    try {
      if (error) throw invalid(describeIssues(error));
      const { name, id, resourcePath, apiKeyId, apiKey } = this.#insert(principal, { ...defaults, ...data });
      return { name, status: 'created', id, resourcePath, apiKeyId, apiKey };
    } catch (problem) {
      if (!(problem instanceof Refusal)) throw problem;
      const name = (candidate as { name?: unknown } | null)?.name;
      return { name: typeof name === 'string' ? name : '', status: 'failed', detail: problem.message };
    }
  }

  /** It refuses before it writes. */
  #insert(principal: Principal, input: EntityInput): NewEntity {
    const accountId = principal.account.id;
    const { name, role = DEFAULT_ROLE, directoryId = null, offlineAfterSeconds = null } = input;
    const { serviceId } = this.#linksOf(principal, { ...input, role });
    this.#assertNameFree(accountId, name);
    const id = randomUUID();
    const { lastInsertRowid } = this.#store.run(
      `INSERT INTO entities (id, account_id, name, directory_id, service_id, offline_after_seconds, created_at)
       VALUES (?, ?, ?, ?, ?, ?, ?)`,
      ...[id, accountId, name, directoryId, serviceId, offlineAfterSeconds, this.#parts.clock()],
    );
    this.#storeDetails(Number(lastInsertRowid), input);
    const { apiKey } = this.#issueKey(principal, { id, name }, role);
    return { ...this.get(accountId, id), apiKey };
  }

  #issueKey(principal: Principal, { id, name }: Pick<Entity, 'id' | 'name'>, role = DEFAULT_ROLE): IssuedKey {
    const roleId = this.#parts.roles.grantable(principal, role).id;
    return this.#parts.keys.insert({ accountId: principal.account.id, name, roleId, entityId: id, issuer: principal });
  }

  /** Checks what the fields refer to. */
  #linksOf(
    principal: Principal,
    { directoryId, service, role }: EntityChanges,
  ): { serviceId: string | null; roleId: string | undefined } {
    const { directories, services, roles } = this.#parts;
    if (typeof directoryId === 'string') directories.get(principal.account.id, directoryId);
    return {
      serviceId: service ? services.idOf(principal.account.id, service) : null,
      roleId: role && roles.grantable(principal, role).id,
    };
  }

  #storeDetails(no: number, { tags = [], metadata = {} }: Pick<EntityChanges, 'tags' | 'metadata'>): void {
    const sql = 'INSERT OR REPLACE INTO entity_details VALUES (?, ?, ?)';
    this.#store.run(sql, no, JSON.stringify([...new Set(tags)]), JSON.stringify(metadata));
  }

  #rememberName({ account_id, name, no }: Row): void {
    this.#store.run('INSERT OR REPLACE INTO former_entity_names VALUES (?, ?, ?)', account_id, name, no);
  }

  #assertNameFree(accountId: string, name: string): void {
    if (this.#store.get('SELECT 1 FROM entities WHERE account_id = ? AND name = ?', accountId, name)) {
      throw conflict(`An entity named "${name}" exists already.`);
    }
  }

  #assertRoom({ id, plan, test }: Account, requested: number): void {
    const limit = plan.maxEntities;
    if (limit === null || test) return;
    const current = this.#store.count('SELECT count(*) FROM entities WHERE account_id = ?', id);
    if (current + requested <= limit) return;
    const message = `The ${plan.name} plan allows ${limit} entities and the account has ${current}, so none was created.`;
    throw new Refusal(403, 'limit_reached', message, { fields: { limit, current, requested } });
  }

  #row(accountId: string, id: string): Row {
    const row = this.#store.get<Row>(`SELECT ${COLUMNS} FROM ${FROM} WHERE id = ? AND account_id = ?`, id, accountId);
    if (!row) throw notFound('Entity');
    return row;
  }

  #shape(row: Row): Entity {
    const { keys, entityLookup, presence } = this.#parts;
    const key = keys.ofEntity(row.id);
    const online = presence.isOnline(row);
    return {
      id: row.id,
      name: row.name,
      resourcePath: entityLookup.pathOf(row.account_id, entityTail(row.name)),
      tags: JSON.parse(row.tags) as string[],
      metadata: JSON.parse(row.metadata) as Entity['metadata'],
      directoryId: row.directory_id,
      service: row.service,
      serviceId: row.service_id,
      role: key?.role ?? null,
      apiKeyId: key?.id ?? null,
      status: online ? 'online' : 'offline',
      online,
      lastSeenAt: toIsoOrNull(row.last_seen_at),
      offlineAfterSeconds: row.offline_after_seconds,
      createdAt: toIso(row.created_at),
    };
  }
}
