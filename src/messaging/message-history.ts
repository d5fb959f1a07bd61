// Stored messages, newest first by arrival: a device's clock decides nothing about order.

import { z } from 'zod';
import type { Principal } from '../accounts/principal.js';
import type { Clock } from '../base/clock.js';
import { notFound } from '../base/errors.js';
import { KB, MB } from '../base/units.js';
import { repeated, searchSchema } from '../base/validation.js';
import { searchIn } from '../store/listing.js';
import { whereClause } from '../store/queries.js';
import type { Store } from '../store/store.js';
import type { EntityLookup } from './entity-lookup.js';
import { MAX_MESSAGE_TAGS, type MessageType, tagSchema } from './incoming.js';
import { parseMessageId } from './message-id.js';
import { type MessageRow, messageJson, messageSchema } from './stored-message.js';
import { fromSchema, toSchema } from './time-range.js';

const MAX_HISTORY_LIMIT = 1000;
const MAX_PAGE_CHARS = 8 * MB;
/** Past this offset a page is found on the reader thread. */
const MAX_QUICK_OFFSET = 1000;
/** An export looks through this many rows at a time, so that a filter that few pass does not hold the reader thread. */
const MAX_SEARCHED_ROWS = 100_000;

export const messageQuerySchema = z.object({
  entity_name: z.string().max(400).nullish().describe('Sent or received by this entity.'),
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .default(10)
    .transform((limit) => Math.min(limit, MAX_HISTORY_LIMIT))
    .describe(`Capped at ${MAX_HISTORY_LIMIT}.`),
  offset: z.coerce.number().int().min(0).default(0).describe("The last page's `next_cursor`."),
  sort: z.enum(['received_at', '-received_at']).optional().describe('Default: the latter, newest first.'),
});

export const messageSearchSchema = z.strictObject({
  ...messageQuerySchema.shape,
  search: searchSchema,
  from: fromSchema,
  to: toSchema,
  time_field: z
    .enum(['timestamp', 'received_at'])
    .optional()
    .describe('What `from` and `to` test. Default `timestamp`.'),
  tags: z.array(tagSchema).max(MAX_MESSAGE_TAGS).nullish().describe('Has any of these.'),
  validation_status: messageSchema.shape.validation_status.nullish(),
});
export type MessageSearch = z.infer<typeof messageSearchSchema>;
export const storedTypeSchema = messageSchema.shape.msg_type.exclude(['heartbeat']).default('publish');
type MessageFilters = Omit<MessageSearch, 'limit' | 'offset'>;

/** The filters of a search, in a query. */
export const messageFilterSchema = z.object({
  ...messageSearchSchema.pick({ entity_name: true, search: true, from: true, to: true, time_field: true }).shape,
  tags: repeated(z.string().max(2 * KB), MAX_MESSAGE_TAGS)
    // A tag may hold a comma itself, so the whole text counts too.
    .transform((texts) => texts.flatMap((text) => [text, ...text.split(',').map((tag) => tag.trim())]).filter(Boolean))
    .optional()
    .describe('Has any of these. Separate them with commas.'),
});

export const messageDetailSchema = messageSchema.extend({
  deliveries: z.object({ pending: z.int(), delivered: z.int(), expired: z.int(), dropped: z.int() }),
});

export interface MessagePage {
  /** Each as JSON text. */
  readonly messages: readonly string[];
  readonly nextCursor: number | null;
}

interface Selection {
  readonly accountId: string;
  readonly entityNo: number | undefined;
  readonly type: MessageType;
  /** As `whereClause` takes them. */
  readonly filters: Readonly<Record<string, unknown>>;
  readonly least?: number;
  readonly before?: number;
  readonly sort?: MessageSearch['sort'];
}

/** Selects the numbers of messages in order. Both halves of the union come sorted from an index, so SQLite merges them. */
function selectSeqs({
  accountId,
  entityNo,
  type,
  filters,
  least,
  before,
  sort,
}: Selection): [sql: string, ...parameters: unknown[]] {
  const owner = entityNo === undefined ? { 'account_id = ?': accountId } : { 'source_no = ?': entityNo };
  const sent = whereClause({ ...owner, 'type = ?': type, 'seq >= ?': least, 'seq < ?': before, ...filters });
  const selectSent = `SELECT seq FROM messages WHERE ${sent.where}`;
  const order = `ORDER BY 1 ${sort === 'received_at' ? 'ASC' : 'DESC'} LIMIT ? OFFSET ?`;
  if (entityNo === undefined) return [`${selectSent} ${order}`, ...sent.parameters];
  const received = whereClause({
    'entity_no = ?': entityNo,
    'type = ?': type,
    'message_seq >= ?': least,
    'message_seq < ?': before,
    ...filters,
  });
  const selectReceived = `SELECT message_seq FROM deliveries CROSS JOIN messages ON seq = message_seq WHERE ${received.where}`;
  return [`${selectSent} UNION ${selectReceived} ${order}`, ...sent.parameters, ...received.parameters];
}

function filtersOf({ from, to, time_field, tags, validation_status, search }: MessageFilters): Record<string, unknown> {
  const time = time_field === 'received_at' ? 'received_at' : 'sent_at';
  const hasTag = 'EXISTS (SELECT 1 FROM json_each(tags) WHERE value IN (SELECT value FROM json_each(?)))';
  return {
    [`${time} >= ?`]: from,
    [`${time} <= ?`]: to,
    'validation = ?': validation_status ?? undefined,
    [hasTag]: tags?.length ? JSON.stringify(tags) : undefined,
    ...searchIn({ text: { source: 'source', dest: 'dest', tags: 'tags', data: 'data' } }, search),
  };
}

export class MessageHistory {
  readonly #store: Store;
  readonly #entityLookup: EntityLookup;
  readonly #clock: Clock;

  constructor(store: Store, entityLookup: EntityLookup, clock: Clock) {
    this.#store = store;
    this.#entityLookup = entityLookup;
    this.#clock = clock;
  }

  async search(accountId: string, search: MessageSearch, type: MessageType = 'publish'): Promise<MessagePage> {
    const { entity_name, limit, offset, sort } = search;
    const filters = filtersOf(search);
    const query = selectSeqs({ accountId, entityNo: this.#numberOf(accountId, entity_name), type, filters, sort });
    const isQuick = offset <= MAX_QUICK_OFFSET && Object.values(filters).every((value) => value === undefined);
    const found = isQuick
      ? this.#store.all<{ seq: number }>(...query, limit + 1, offset)
      : await this.#store.read<{ seq: number }>(...query, limit + 1, offset);
    const rows = this.#load(accountId, found.slice(0, limit), MAX_PAGE_CHARS);
    return {
      messages: rows.map((row) => messageJson(this.#entityLookup, row)),
      nextCursor: found.length > rows.length ? offset + rows.length : null,
    };
  }

  /** The messages that are stored now and pass the filters, a page at a time. No cursor stays open between pages. */
  async *pages(
    accountId: string,
    search: MessageFilters & { readonly msg_type?: MessageType },
    size: number,
    maxChars: number,
  ): AsyncGenerator<MessageRow[]> {
    const entityNo = this.#numberOf(accountId, search.entity_name);
    const selection = { accountId, entityNo, type: search.msg_type ?? 'publish', filters: filtersOf(search) } as const;
    const first = this.#store.count('SELECT min(seq) FROM messages');
    for (let before = this.#store.count('SELECT max(seq) FROM messages') + 1; before > Math.max(1, first); ) {
      const least = before - MAX_SEARCHED_ROWS;
      const found = await this.#store.read<{ seq: number }>(...selectSeqs({ ...selection, least, before }), size, 0);
      const rows = this.#load(accountId, found, maxChars);
      before = rows.at(-1)?.seq ?? found.at(-1)?.seq ?? least;
      if (rows.length > 0) yield rows;
    }
  }

  /** As JSON text. An entity that may list the history still cannot read another's state or command responses. */
  get(principal: Principal, id: string): string {
    const key = parseMessageId(id);
    const sql = 'SELECT * FROM messages WHERE seq = ? AND received_at = ? AND account_id = ?';
    const row = key && this.#store.get<MessageRow>(sql, key.seq, key.receivedAt, principal.account.id);
    if (!row || (principal.entityId && !this.#isOpenTo(this.#entityLookup.caller(principal).no, row))) {
      throw notFound('Message');
    }
    const counts = this.#store.all<{ outcome: string; count: number }>(
      `SELECT iif(status = 'pending' AND expires_at <= ?, 'expired', status) AS outcome, count(*) AS count
       FROM deliveries WHERE message_seq = ? GROUP BY outcome`,
      this.#clock(),
      row.seq,
    );
    const counted = Object.fromEntries(counts.map(({ outcome, count }) => [outcome, count]));
    const deliveries = { pending: 0, delivered: 0, expired: 0, dropped: 0, ...counted };
    return messageJson(this.#entityLookup, row, { deliveries });
  }

  #isOpenTo(entityNo: number, { seq, type, source_no }: MessageRow): boolean {
    if (type === 'publish' || source_no === entityNo) return true;
    const sql = 'SELECT count(*) FROM deliveries WHERE message_seq = ? AND entity_no = ?';
    return this.#store.count(sql, seq, entityNo) > 0;
  }

  #numberOf(accountId: string, entityName: string | null | undefined): number | undefined {
    return entityName ? this.#entityLookup.numberOf(accountId, entityName) : undefined;
  }

  #load(accountId: string, found: readonly { seq: number }[], maxChars: number): MessageRow[] {
    // The cross join keeps their order.
    const sql =
      'SELECT messages.* FROM json_each(?) CROSS JOIN messages NOT INDEXED ON seq = value WHERE account_id = ?';
    const seqs = JSON.stringify(found.map(({ seq }) => seq));
    return this.#store.allUpTo<MessageRow>(maxChars, (row) => row.data.length, sql, seqs, accountId);
  }
}
