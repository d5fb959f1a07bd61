// Finds alarm rules. Those that watch an entity are asked for with each publish, and so are cached.
import type { Store } from '../../store/store.js';
import type { EntityLookup } from '../entity-lookup.js';
import type { AlarmRule } from './alarm-schema.js';

export interface RuleRow extends Omit<AlarmRule, 'enabled' | 'createdAt'> {
  readonly accountId: string;
  readonly entityNo: number | null;
  readonly enabled: number;
  readonly createdAt: number;
}

export const RULE_COLUMNS = `id, account_id AS accountId, name, field, operator, threshold,
  duration_seconds AS durationSeconds, hysteresis, entity_no AS entityNo, tag, severity, enabled, created_at AS createdAt,
  (SELECT name FROM entities WHERE no = entity_no) AS entity, (SELECT id FROM entities WHERE no = entity_no) AS entityId`;

export function watches({ enabled, entityNo, tag }: RuleRow, no: number, tags: readonly string[]): boolean {
  return Boolean(enabled) && (tag === null ? entityNo === no : tags.includes(tag));
}

export class RuleLookup {
  readonly #store: Store;
  readonly #entityLookup: EntityLookup;
  readonly #byAccount = new Map<string, readonly RuleRow[]>();
  readonly #byEntity = new Map<number, readonly RuleRow[]>();

  constructor(store: Store, entityLookup: EntityLookup) {
    this.#store = store;
    this.#entityLookup = entityLookup;
    store.watch(['alarm_rules'], ['INSERT', 'UPDATE', 'DELETE'], () => this.#byAccount.clear());
    store.watch(['alarm_rules', 'entity_details'], ['INSERT', 'UPDATE', 'DELETE'], () => this.#byEntity.clear());
  }

  find(id: string): RuleRow | undefined {
    return this.#store.get<RuleRow>(`SELECT ${RULE_COLUMNS} FROM alarm_rules WHERE id = ?`, id);
  }

  watching(accountId: string, entityNo: number): readonly RuleRow[] {
    const all = this.#ofAccount(accountId);
    if (all.length === 0) return all;
    let rules = this.#byEntity.get(entityNo);
    if (!rules) {
      const tags = this.#entityLookup.tagsOf(entityNo);
      rules = all.filter((rule) => watches(rule, entityNo, tags));
      this.#byEntity.set(entityNo, rules);
    }
    return rules;
  }

  #ofAccount(accountId: string): readonly RuleRow[] {
    let rules = this.#byAccount.get(accountId);
    if (!rules) {
      rules = this.#store.all<RuleRow>(`SELECT ${RULE_COLUMNS} FROM alarm_rules WHERE account_id = ?`, accountId);
      this.#byAccount.set(accountId, rules);
    }
    return rules;
  }
}
