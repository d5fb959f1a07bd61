// Each entity's table of keys and values, kept as JSON text.
import type { Plan } from '../accounts/plan-limits.js';
import { invalid, tooLarge } from '../base/errors.js';
import { isObjectText, jsonWith, membersOf, objectOf } from '../base/json-text.js';
import { KB } from '../base/units.js';
import type { Outbox } from '../store/outbox.js';
import type { Store } from '../store/store.js';
import type { EntityLookup, EntityRow } from './entity-lookup.js';
import { STATE_CHANGED, type StateChanged } from './events.js';
import { measureData } from './incoming.js';

const MAX_STATE_BYTES = 256 * KB;
const MAX_STATE_KEYS = 5000;

export interface StateChange extends Pick<StateChanged, 'type' | 'changedKeys'> {
  readonly data: string;
  readonly state: string;
}

export class States {
  readonly #store: Store;
  readonly #outbox: Outbox;
  readonly #entityLookup: EntityLookup;

  constructor(store: Store, outbox: Outbox, entityLookup: EntityLookup) {
    this.#store = store;
    this.#outbox = outbox;
    this.#entityLookup = entityLookup;
  }

  read({ no }: EntityRow): string {
    return this.#store.get<{ state: string }>('SELECT state FROM entity_states WHERE no = ?', no)?.state ?? '{}';
  }

  /** For the direct routes: no message and no event. `data` is compact JSON. Resolves to the table. */
  set(entity: EntityRow, plan: Plan, type: StateChange['type'], data: string, alsoWrite?: () => void): Promise<string> {
    if (!isObjectText(data)) throw invalid('The request body must be a JSON object.');
    measureData(data, plan);
    return this.#store.write(() => {
      alsoWrite?.();
      return this.apply(entity, type, data).state;
    });
  }

  /** Inside a write. It throws before it writes. */
  apply(entity: EntityRow, type: StateChange['type'], data: string): StateChange {
    const before = membersOf(this.read(entity));
    const given = membersOf(data);
    const after = type === 'state_new' ? given : new Map([...before, ...given]);
    if (after.size > MAX_STATE_KEYS) throw tooLarge(`A state table has at most ${MAX_STATE_KEYS} top-level keys.`);
    const state = objectOf(after);
    if (Buffer.byteLength(state) > MAX_STATE_BYTES) {
      throw tooLarge(`A state table holds at most ${MAX_STATE_BYTES / KB} KB.`);
    }
    const changedKeys = [...given.keys()].filter((key) => before.get(key) !== given.get(key));
    for (const key of before.keys()) if (!after.has(key)) changedKeys.push(key);
    if (changedKeys.length > 0) this.#store.run('INSERT OR REPLACE INTO entity_states VALUES (?, ?)', entity.no, state);
    return { type, data, state, changedKeys };
  }

  /** Inside the write that made the change. */
  announce(
    accountId: string,
    entity: EntityRow,
    { data, state, ...change }: StateChange,
    context: Pick<StateChanged, 'messageId' | 'tags' | 'timestamp' | 'cause'>,
  ): void {
    this.#outbox.emit(STATE_CHANGED, accountId, () => {
      const fields: Omit<StateChanged, 'data' | 'state'> = {
        entity: this.#entityLookup.refOf(accountId, entity),
        ...change,
        ...context,
      };
      return jsonWith(fields, { data, state });
    });
  }
}
