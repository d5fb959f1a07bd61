// Ties a device's `client_cmd_resp` to the message that it answers.
import { invalid } from '../base/errors.js';
import type { Store } from '../store/store.js';
import type { EntityRow } from './entity-lookup.js';
import type { Incoming } from './incoming.js';
import { parseMessageId } from './message-id.js';
import { Watchers } from './watchers.js';

/** Firmware reads a request's number into a signed 32-bit integer, which a busy store's rows outgrow. */
const REQUEST_NUMBERS = 2 ** 31;
/** How many ids in an answer's data are looked up. */
const MAX_QUOTED_IDS = 10;

/** The N of `rpc/request/N`. */
export const requestNumberOf = (seq: number): number => seq % REQUEST_NUMBERS;

export class Answers {
  readonly #store: Store;
  /** By the `seq` of the message that was answered. */
  readonly watchers = new Watchers();

  constructor(store: Store) {
    this.#store = store;
  }

  /**
   * The `seq` of the message that this one answers: the one in `replyTo`, or else one whose id is a top-level value
   * of its data. Throws a 400 when `replyTo` names nothing that was sent to the entity.
   */
  commandOf(entity: EntityRow, { type, replyTo, data }: Incoming): number | undefined {
    if (type !== 'client_cmd_resp') return undefined;
    if (replyTo === undefined) {
      const ids = Object.values(JSON.parse(data) ?? {}).filter((id) => typeof id === 'string' && parseMessageId(id));
      const found = (ids as string[]).slice(0, MAX_QUOTED_IDS).map((id) => this.#byId(entity, id));
      return found.find((seq) => seq !== undefined);
    }
    const seq = typeof replyTo === 'number' ? this.byNumber(entity, replyTo) : this.#byId(entity, replyTo);
    if (seq === undefined) throw invalid(`reply_to: no message ${JSON.stringify(replyTo)} was sent to this entity`);
    return seq;
  }

  /** Inside a write. A later answer replaces an earlier one. */
  record(seq: number, { no }: EntityRow, data: string, now: number): void {
    this.#store.run('INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)', seq, no, now, data);
    this.#store.afterCommit(() => this.watchers.notify(seq));
  }

  #byId({ no }: EntityRow, id: string): number | undefined {
    const key = parseMessageId(id);
    const sql = `SELECT seq FROM deliveries JOIN messages ON seq = message_seq
                 WHERE message_seq = @seq AND entity_no = @no AND received_at = @receivedAt`;
    return key && this.#store.get<{ seq: number }>(sql, { ...key, no })?.seq;
  }

  /** The `seq` of the message that was sent to the entity with this request number. */
  byNumber({ no }: EntityRow, number: number): number | undefined {
    if (!Number.isInteger(number) || number < 0 || number >= REQUEST_NUMBERS) return undefined;
    const last = this.#store.count('SELECT max(message_seq) FROM deliveries WHERE entity_no = ?', no);
    for (let seq = last - requestNumberOf(last) + number; seq > 0; seq -= REQUEST_NUMBERS) {
      if (this.#store.get('SELECT 1 FROM deliveries WHERE message_seq = ? AND entity_no = ?', seq, no)) return seq;
    }
    return undefined;
  }
}
