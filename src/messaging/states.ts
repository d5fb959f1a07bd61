// Each entity's table of keys and values, kept as JSON text.

import type { Plan } from '../accounts/plan-limits.js';
import type { Clock } from '../base/clock.js';
import { invalid, tooLarge } from '../base/errors.js';
import type { Owner } from '../base/fairness/owner.js';
import { isObjectText, jsonWith, membersOf, objectOf } from '../base/json-text.js';
import { KB } from '../base/units.js';
import type { Outbox } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import type { EntityLookup, EntityRow } from './entity-lookup.js';
import { STATE_CHANGED, type StateChanged } from './events.js';
import { measureData } from './incoming.js';
import { StateTimes } from './state-times.js';
import { Watchers } from './watchers.js';

const MAX_STATE_BYTES = 256 * KB;
const MAX_STATE_KEYS = 5000;

export interface StateChange extends Pick<StateChanged, 'type' | 'changedKeys'> {
  /** What was given, as JSON text. */
  readonly data: string;
  /** The whole table afterwards, as JSON text. */
  readonly state: string;
  /** False when a person, a program or a workflow made the change. */
  readonly isByDevice: boolean;
}

export interface StateWrite extends Pick<StateChange, 'type' | 'data' | 'isByDevice'> {
  /** The `timestamp` of a device's own message. */
  readonly sentAt?: number;
}

export class States {
  readonly #store: Store;
  readonly #outbox: Outbox;
  readonly #entityLookup: EntityLookup;
  readonly #clock: Clock;
  readonly #watchers = new Watchers<StateChange>();

  constructor(store: Store, outbox: Outbox, entityLookup: EntityLookup, clock: Clock) {
    this.#store = store;
    this.#outbox = outbox;
    this.#entityLookup = entityLookup;
    this.#clock = clock;
  }

  read({ no }: EntityRow): string {
    return this.#store.get<{ state: string }>('SELECT state FROM entity_states WHERE no = ?', no)?.state ?? '{}';
  }

  /** Calls `changed` after each commit that changes a key of the table. Returns how to stop. */
  watch({ no }: Pick<EntityRow, 'no'>, changed: (change: StateChange) => void): () => void {
    return this.#watchers.add(no, changed);
  }

  /** For the direct routes: no message and no event. `data` is compact JSON. Resolves to the table. */
  set(
    entity: EntityRow,
    plan: Plan,
    write: StateWrite & { readonly owner?: Owner },
    alsoWrite?: (before: string, after: string) => void,
  ): Promise<string> {
    if (!isObjectText(write.data)) throw invalid('The request body must be a JSON object.');
    measureData(write.data, plan);
    return this.#store.write(() => {
      const before = alsoWrite ? this.read(entity) : '';
      const { state } = this.apply(entity, write);
      alsoWrite?.(before, state);
      return state;
    }, write.owner);
  }

  /** Inside a write. It throws before it writes. */
  apply(entity: EntityRow, { type, data, isByDevice, sentAt }: StateWrite): StateChange {
    const before = membersOf(this.read(entity));
    const times = StateTimes.of(this.#store, entity.no, sentAt, this.#clock());
    const isReplacement = type === 'state_new';
    const given = new Map([...membersOf(data)].filter(([key]) => !times?.hasNewer(key)));
    const kept = isReplacement ? [...before].filter(([key]) => times?.hasNewer(key)) : before;
    const after = new Map([...kept, ...given]);
    if (after.size > MAX_STATE_KEYS) throw tooLarge(`A state table has at most ${MAX_STATE_KEYS} top-level keys.`);
    const state = objectOf(after);
    if (Buffer.byteLength(state) > MAX_STATE_BYTES) {
      throw tooLarge(`A state table holds at most ${MAX_STATE_BYTES / KB} KB.`);
    }
    const changedKeys = [...given.keys()].filter((key) => before.get(key) !== given.get(key));
    for (const key of before.keys()) if (!after.has(key)) changedKeys.push(key);
    times?.save(given.keys(), isReplacement, after);
    const change = { type, data, state, changedKeys, isByDevice };
    if (changedKeys.length > 0) {
      this.#store.run('INSERT OR REPLACE INTO entity_states VALUES (?, ?)', entity.no, state);
      this.#store.afterCommit(() => this.#watchers.notify(entity.no, change));
    }
    return change;
  }

  /** Inside the write that made the change. */
  announce(
    accountId: string,
    entity: EntityRow,
    { type, data, state, changedKeys }: StateChange,
    context: Pick<StateChanged, 'messageId' | 'tags' | 'timestamp' | 'cause'>,
  ): void {
    this.#outbox.emit(STATE_CHANGED, accountId, () => {
      const fields: Omit<StateChanged, 'data' | 'state'> = {
        entity: this.#entityLookup.refOf(accountId, entity),
        type,
        changedKeys,
        ...context,
      };
      return jsonWith(fields, { data, state });
    });
  }
}
