// How far a sent message has come with each of its receivers, and what they answered.

import { z } from 'zod';
import { tooManyRequests } from '../accounts/rate-limiter.js';
import { type Clock, toIso, toIsoOrNull } from '../base/clock.js';
import { notFound } from '../base/errors.js';
import { jsonWith } from '../base/json-text.js';
import { SECOND_MS } from '../base/units.js';
import { type Page, pageQuerySchema } from '../base/validation.js';
import { type ListFields, orderOf, searchTest } from '../store/listing.js';
import type { Store } from '../store/store.js';
import type { Answers } from './answers.js';
import type { EntityLookup, EntityRow } from './entity-lookup.js';
import { messageIdOf, parseMessageId } from './message-id.js';
import type { MessageRow } from './stored-message.js';

export const DEFAULT_WAIT_SECONDS = 30;
const MAX_WAITERS_PER_MESSAGE = 64;
/** Only an answer wakes a wait. This is how soon it sees an expiry, a deleted entity or a shutdown. */
const RECHECK_MS = SECOND_MS;

/** A message as a whole has the first of these that any of its receivers has. */
const STATUSES = ['queued', 'delivered', 'expired', 'dropped', 'answered'] as const;
const statusSchema = z.enum(STATUSES);
type Status = z.infer<typeof statusSchema>;

const progressSchema = z.object({
  status: statusSchema.describe('`dropped` means that the entity was deleted first.'),
  delivered_at: z.string().nullable(),
  answered_at: z.string().nullable(),
  expires_at: z.string().nullable(),
  answer: z.unknown().describe("The data of the device's last answer, or null."),
});

export const commandSchema = z
  .object({ id: z.string(), source: z.string(), received_at: z.string(), data: z.unknown(), ...progressSchema.shape })
  .meta({ id: 'Command' });
export type Command = z.infer<typeof commandSchema>;

export const deliveryReportSchema = z
  .object({
    id: z.string(),
    recipients: z.int(),
    status: statusSchema.nullable().describe('Of the receiver that is furthest behind. Null if it reached nobody.'),
    counts: z.record(statusSchema, z.int()),
    answer: z.unknown().describe('With one receiver, its answer. Otherwise null.'),
    deliveries: z.array(progressSchema.extend({ entityId: z.string().nullable(), entityName: z.string().nullable() })),
    page: z.int(),
    limit: z.int(),
    total: z.int(),
  })
  .meta({ id: 'DeliveryReport' });
export type DeliveryReport = z.infer<typeof deliveryReportSchema>;

export const deliveryQuerySchema = pageQuerySchema.extend({ status: statusSchema.optional() });
export type DeliveryQuery = z.infer<typeof deliveryQuerySchema>;
export const FIRST_DELIVERIES: DeliveryQuery = { page: 1, limit: 100 };

export type Sent = Pick<MessageRow, 'seq' | 'received_at' | 'account_id' | 'source_no'>;

interface ProgressRow {
  readonly outcome: Status;
  readonly delivered_at: number | null;
  readonly answered_at: number | null;
  readonly expires_at: number | null;
  readonly answer: string | null;
}

const DELIVERIES = 'deliveries LEFT JOIN answers USING (message_seq, entity_no)';

/** The time decides, whether or not upkeep has come round to it. */
const OUTCOME = `CASE WHEN answered_at IS NOT NULL THEN 'answered'
  WHEN status != 'pending' THEN status WHEN expires_at <= @now THEN 'expired' ELSE 'queued' END`;
const PROGRESS = `${OUTCOME} AS outcome, delivered_at, answered_at, expires_at, answers.data AS answer`;

const PROGRESS_VALUES = { status: 'outcome', delivered_at: 'delivered_at', answered_at: 'answered_at' };
const RECEIVER_NAME = `coalesce(entities.name,
  (SELECT name FROM former_entity_names WHERE account_id = @accountId AND no = entity_no))`;
const RECEIVER_FIELDS: ListFields = {
  text: { entityName: RECEIVER_NAME, answer: 'answers.data' },
  values: PROGRESS_VALUES,
};
const COMMAND_FIELDS: ListFields = {
  text: { source: 'source', data: 'messages.data', answer: 'answers.data' },
  values: { ...PROGRESS_VALUES, received_at: 'received_at' },
};

const filterOn = (fields: ListFields): string =>
  `(@status IS NULL OR ${OUTCOME} = @status) AND (@search IS NULL OR ${searchTest(fields, '@search')})`;

function progressJson(fields: object, row: ProgressRow, texts: Record<string, string> = {}): string {
  const progress = {
    status: row.outcome,
    delivered_at: toIsoOrNull(row.delivered_at),
    answered_at: toIsoOrNull(row.answered_at),
    expires_at: toIsoOrNull(row.expires_at),
  };
  return jsonWith({ ...fields, ...progress }, { ...texts, answer: row.answer ?? 'null' });
}

export class Commands {
  readonly #store: Store;
  readonly #entityLookup: EntityLookup;
  readonly #answers: Answers;
  readonly #clock: Clock;

  constructor(store: Store, entityLookup: EntityLookup, answers: Answers, clock: Clock) {
    this.#store = store;
    this.#entityLookup = entityLookup;
    this.#answers = answers;
    this.#clock = clock;
  }

  /** Throws a 404 when the account, or else `sender`, has sent none such. */
  find(accountId: string, id: string, sender?: EntityRow): Sent {
    const key = parseMessageId(id);
    const sql = `SELECT seq, received_at, account_id, source_no FROM messages
                 WHERE seq = @seq AND received_at = @receivedAt AND account_id = @accountId`;
    const sent = key && this.#store.get<Sent>(sql, { ...key, accountId });
    if (!sent || (sender && sent.source_no !== sender.no)) throw notFound('Message');
    return sent;
  }

  /** Resolves when no receiver can still answer, after `seconds`, when the signal aborts, or once `mustEnd`. */
  async awaitAnswers({ seq }: Sent, seconds: number, signal: AbortSignal, mustEnd?: () => boolean): Promise<void> {
    const { watchers } = this.#answers;
    const deadline = performance.now() + seconds * SECOND_MS;
    const firstOpen = `SELECT entity_no FROM ${DELIVERIES} WHERE message_seq = @seq AND entity_no >= @from
                       AND ${OUTCOME} IN ('queued', 'delivered') ORDER BY entity_no LIMIT 1`;
    // Each look starts where the last ended, so a fleet's answers are passed over once.
    for (let from = 0; !signal.aborted && !mustEnd?.() && performance.now() < deadline; ) {
      from = this.#store.count(firstOpen, { seq, from, now: this.#clock() });
      if (from === 0) return;
      if (watchers.count(seq) >= MAX_WAITERS_PER_MESSAGE) {
        throw tooManyRequests(
          'rate_limited',
          `At most ${MAX_WAITERS_PER_MESSAGE} can wait for one message.`,
          SECOND_MS,
        );
      }
      await watchers.next(seq, Math.min(RECHECK_MS, deadline - performance.now()), signal);
    }
  }

  /** A `DeliveryReport` as JSON text. Its counts and its page are of one moment. */
  report(
    { seq, received_at, account_id: accountId }: Sent,
    { page, limit, status, search, sort }: DeliveryQuery,
  ): string {
    const now = this.#clock();
    const counts = Object.fromEntries(STATUSES.map((name) => [name, 0])) as Record<Status, number>;
    const counting = `SELECT ${OUTCOME} AS outcome, count(*) AS count FROM ${DELIVERIES}
                      WHERE message_seq = @seq GROUP BY outcome`;
    for (const { outcome, count } of this.#store.all<{ outcome: Status; count: number }>(counting, { seq, now })) {
      counts[outcome] = count;
    }
    const from = `${DELIVERIES} LEFT JOIN entities ON entities.no = entity_no
                  WHERE message_seq = @seq AND ${filterOn(RECEIVER_FIELDS)}`;
    const parameters = { seq, now, accountId, status: status ?? null, search: search || null };
    const rows = this.#store.all<ProgressRow & { entityId: string | null; entityName: string | null }>(
      `SELECT ${PROGRESS}, entities.id AS entityId, ${RECEIVER_NAME} AS entityName FROM ${from}
       ORDER BY ${orderOf(RECEIVER_FIELDS, sort, 'entity_no')} LIMIT @limit OFFSET @skip`,
      { ...parameters, limit, skip: (page - 1) * limit },
    );
    const recipients = Object.values(counts).reduce((sum, count) => sum + count);
    const summary = {
      id: messageIdOf(seq, received_at),
      recipients,
      status: STATUSES.find((name) => counts[name] > 0) ?? null,
      counts,
      ...{
        page,
        limit,
        total: status || search ? this.#store.count(`SELECT count(*) FROM ${from}`, parameters) : recipients,
      },
    };
    const deliveries = rows.map((row) => progressJson({ entityId: row.entityId, entityName: row.entityName }, row));
    const answer = (recipients === 1 && rows[0]?.answer) || 'null';
    return jsonWith(summary, { answer, deliveries: `[${deliveries.join(',')}]` });
  }

  /** What was sent to an entity, newest first, each as JSON text. */
  async sentTo({ no }: EntityRow, { page, limit, status, search, sort }: DeliveryQuery): Promise<Page<string>> {
    const from = `${DELIVERIES} CROSS JOIN messages ON seq = message_seq
                  WHERE entity_no = @no AND type = 'publish' AND ${filterOn(COMMAND_FIELDS)}`;
    const parameters = {
      no,
      now: this.#clock(),
      status: status ?? null,
      search: search || null,
      limit,
      skip: (page - 1) * limit,
    };
    const rows = await this.#store.read<ProgressRow & MessageRow>(
      `SELECT seq, account_id, source, received_at, messages.data, ${PROGRESS} FROM ${from}
       ORDER BY ${orderOf(COMMAND_FIELDS, sort, 'message_seq DESC')} LIMIT @limit OFFSET @skip`,
      parameters,
    );
    const [counted] = await this.#store.read<{ total: number }>(`SELECT count(*) AS total FROM ${from}`, parameters);
    const items = rows.map((row) => {
      const id = messageIdOf(row.seq, row.received_at);
      const source = this.#entityLookup.pathOf(row.account_id, row.source);
      return progressJson({ id, source, received_at: toIso(row.received_at) }, row, { data: row.data });
    });
    return { items, page, limit, total: counted?.total ?? 0 };
  }
}
