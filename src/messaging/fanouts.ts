// A fan-out is a named set of tags and entities: a publish with one of the tags reaches each of the entities.

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AuditLog } from '../accounts/audit.js';
import { changesBetween } from '../accounts/audit-changes.js';
import type { Actor } from '../accounts/principal.js';
import { type Clock, toIso } from '../base/clock.js';
import { conflict, notFound } from '../base/errors.js';
import { nameSchema, type Page, type PageQuery, repeated } from '../base/validation.js';
import type { ListFields } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { EntityLookup } from './entity-lookup.js';
import { MAX_MESSAGE_TAGS, tagSchema } from './incoming.js';

const MAX_FANOUTS = 1000;
const MAX_FANOUT_TAGS = 100;
const MAX_FANOUT_ENTITIES = 10_000;

const tagsSchema = z.array(tagSchema).max(MAX_FANOUT_TAGS);
const membersSchema = z.array(z.string().max(400)).max(MAX_FANOUT_ENTITIES).describe('Names, ids or resource paths.');

export const fanoutChangesSchema = z
  .strictObject({ name: nameSchema, tags: tagsSchema, entities: membersSchema })
  .partial();
export const fanoutInputSchema = fanoutChangesSchema.extend({ name: nameSchema });
type FanoutChanges = z.infer<typeof fanoutChangesSchema>;

export const fanoutSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    tags: z.array(z.string()),
    entities: z.array(z.string()).describe('Their names.'),
    createdAt: z.string(),
  })
  .meta({ id: 'Fanout' });
export type Fanout = z.infer<typeof fanoutSchema>;

export const reachQuerySchema = z.object({
  tag: repeated(tagSchema, MAX_MESSAGE_TAGS).default([]).describe('Repeat it for several.'),
});
export const reachSchema = z.object({
  fanouts: z.array(z.object({ id: z.string(), name: z.string(), entities: z.int() })),
  recipients: z.int().describe('An entity in several of them counts once.'),
});
export type Reach = z.infer<typeof reachSchema>;

const COLUMNS = `id, name, created_at AS createdAt,
  (SELECT json_group_array(tag ORDER BY rowid) FROM fanout_tags WHERE fanout_id = fanouts.id) AS tags,
  (SELECT json_group_array(entities.name ORDER BY entities.name) FROM fanout_members JOIN entities ON no = entity_no
   WHERE fanout_id = fanouts.id) AS entities`;

type Row = Pick<Fanout, 'id' | 'name'> & { tags: string; entities: string; createdAt: number };

const fanoutOf = ({ id, name, tags, entities, createdAt }: Row): Fanout => ({
  id,
  name,
  tags: JSON.parse(tags) as string[],
  entities: JSON.parse(entities) as string[],
  createdAt: toIso(createdAt),
});

const LIST_FIELDS: ListFields = {
  text: { name: 'name', tags: '(SELECT group_concat(tag) FROM fanout_tags WHERE fanout_id = fanouts.id)' },
  values: { createdAt: 'created_at' },
};

export class Fanouts {
  readonly #store: Store;
  readonly #audit: AuditLog;
  readonly #entityLookup: EntityLookup;
  readonly #clock: Clock;

  constructor(store: Store, audit: AuditLog, entityLookup: EntityLookup, clock: Clock) {
    this.#store = store;
    this.#audit = audit;
    this.#entityLookup = entityLookup;
    this.#clock = clock;
  }

  /** The numbers of the entities that a tag reaches. */
  reachedBy(accountId: string, tag: string): number[] {
    const sql = `SELECT DISTINCT entity_no FROM fanout_tags JOIN fanout_members USING (fanout_id)
                 WHERE account_id = ? AND tag = ?`;
    return this.#store.all<{ entity_no: number }>(sql, accountId, tag).map((row) => row.entity_no);
  }

  async reach(accountId: string, tags: readonly string[]): Promise<Reach> {
    const tagged = 'SELECT fanout_id FROM fanout_tags WHERE account_id = ? AND tag IN (SELECT value FROM json_each(?))';
    const read = <Found>(sql: string): Promise<Found[]> =>
      this.#store.read<Found>(sql, accountId, JSON.stringify(tags));
    const fanouts = await read<Reach['fanouts'][number]>(
      `SELECT id, name, (SELECT count(*) FROM fanout_members WHERE fanout_id = id) AS entities
       FROM fanouts WHERE id IN (${tagged}) ORDER BY name`,
    );
    const [counted] = await read<{ total: number }>(
      `SELECT count(DISTINCT entity_no) AS total FROM fanout_members WHERE fanout_id IN (${tagged})`,
    );
    return { fanouts, recipients: counted?.total ?? 0 };
  }

  /** A fan-out's name, and its entities' numbers. */
  find(accountId: string, idOrName: string): { name: string; members: number[] } | undefined {
    const sql = 'SELECT id, name FROM fanouts WHERE account_id = ? AND ? IN (id, name)';
    const row = this.#store.get<Pick<Row, 'id' | 'name'>>(sql, accountId, idOrName);
    if (!row) return undefined;
    const members = 'SELECT entity_no AS no FROM fanout_members WHERE fanout_id = ?';
    return { name: row.name, members: this.#store.all<{ no: number }>(members, row.id).map(({ no }) => no) };
  }

  get(accountId: string, id: string): Fanout {
    const row = this.#store.get<Row>(`SELECT ${COLUMNS} FROM fanouts WHERE id = ? AND account_id = ?`, id, accountId);
    if (!row) throw notFound('Fan-out');
    return fanoutOf(row);
  }

  list(accountId: string, query: PageQuery): Promise<Page<Fanout>> {
    const request = {
      columns: COLUMNS,
      from: 'fanouts',
      where: { 'account_id = ?': accountId },
      fields: LIST_FIELDS,
      orderBy: 'name',
    };
    return this.#store.page(request, query, fanoutOf);
  }

  create(actor: Actor, input: z.infer<typeof fanoutInputSchema>): Promise<Fanout> {
    return this.#store.write(() => {
      const accountId = actor.account.id;
      if (this.#store.count('SELECT count(*) FROM fanouts WHERE account_id = ?', accountId) >= MAX_FANOUTS) {
        throw conflict(`An account has at most ${MAX_FANOUTS} fan-outs.`);
      }
      const id = randomUUID();
      this.#assertNameFree(accountId, input.name, id);
      this.#store.run('INSERT INTO fanouts VALUES (?, ?, ?, ?)', id, accountId, input.name, this.#clock());
      return this.#fill(actor, id, input);
    });
  }

  update(actor: Actor, id: string, changes: FanoutChanges): Promise<Fanout> {
    return this.#store.write(() => {
      const before = this.get(actor.account.id, id);
      const { name } = { ...before, ...changes };
      this.#assertNameFree(actor.account.id, name, id);
      this.#store.run('UPDATE fanouts SET name = ? WHERE id = ?', name, id);
      return this.#fill(actor, id, changes, before);
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.#store.write(() => {
      this.#audit.record(actor, 'delete', 'fanout', this.get(actor.account.id, id));
      this.#store.run('DELETE FROM fanouts WHERE id = ?', id);
    });
  }

  #fill(actor: Actor, id: string, { tags, entities }: FanoutChanges, before?: Fanout): Fanout {
    const accountId = actor.account.id;
    if (tags) this.#store.run('DELETE FROM fanout_tags WHERE fanout_id = ?', id);
    for (const tag of new Set(tags)) this.#store.run('INSERT INTO fanout_tags VALUES (?, ?, ?)', id, accountId, tag);
    if (entities) this.#store.run('DELETE FROM fanout_members WHERE fanout_id = ?', id);
    for (const reference of entities ?? []) {
      const { no } = this.#entityLookup.resolve(accountId, reference, 'entities');
      this.#store.run('INSERT OR IGNORE INTO fanout_members VALUES (?, ?)', id, no);
    }
    const fanout = this.get(accountId, id);
    this.#audit.record(actor, before ? 'update' : 'create', 'fanout', fanout, changesBetween(before ?? {}, fanout));
    return fanout;
  }

  #assertNameFree(accountId: string, name: string, id: string): void {
    if (this.#store.get('SELECT 1 FROM fanouts WHERE account_id = ? AND name = ? AND id != ?', accountId, name, id)) {
      throw conflict(`A fan-out named "${name}" exists already.`);
    }
  }
}
