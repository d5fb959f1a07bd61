// An account's alarm rules. A change takes effect on raised alarms in the same commit.

import { randomUUID } from 'node:crypto';
import type { AuditLog } from '../../accounts/audit.js';
import { changesBetween } from '../../accounts/audit-changes.js';
import type { Actor } from '../../accounts/principal.js';
import { type Clock, toIso } from '../../base/clock.js';
import { conflict, invalid, notFound } from '../../base/errors.js';
import type { Page, PageQuery } from '../../base/validation.js';
import type { ListFields } from '../../store/listing.js';
import type { Store } from '../../store/store.js';
import { SEVERITY_RANK } from '../alerts.js';
import type { EntityLookup } from '../entity-lookup.js';
import type { AlarmMonitor } from './alarm-monitor.js';
import type { AlarmRule, AlarmRuleChanges, AlarmRuleInput } from './alarm-schema.js';
import { takesHysteresis } from './condition.js';
import { RULE_COLUMNS, type RuleLookup, type RuleRow } from './rule-lookup.js';

const MAX_RULES = 10_000;
/** Each is tried on every publish of the tag's entities. */
const MAX_RULES_PER_TARGET = 100;

const DEFAULTS = {
  operator: 'gt',
  durationSeconds: 0,
  hysteresis: 0,
  entity: null,
  tag: null,
  severity: 'warning',
  enabled: true,
} as const;

type Settings = Omit<AlarmRule, 'entityId' | 'createdAt'>;

export interface AlarmRuleParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly entityLookup: EntityLookup;
  readonly ruleLookup: RuleLookup;
  readonly alarmMonitor: AlarmMonitor;
  readonly clock: Clock;
}

function ruleOf({ accountId: _accountId, entityNo: _entityNo, ...row }: RuleRow): AlarmRule {
  return { ...row, enabled: Boolean(row.enabled), createdAt: toIso(row.createdAt) };
}

const LIST_FIELDS: ListFields = {
  text: { name: 'name', field: 'field', target: 'coalesce(tag, (SELECT name FROM entities WHERE no = entity_no))' },
  values: { hysteresis: 'hysteresis', severity: SEVERITY_RANK, createdAt: 'created_at' },
};

export class AlarmRules {
  readonly #parts: AlarmRuleParts;

  constructor(parts: AlarmRuleParts) {
    this.#parts = parts;
  }

  get(accountId: string, id: string): AlarmRule {
    return ruleOf(this.#row(accountId, id));
  }

  list(accountId: string, query: PageQuery): Promise<Page<AlarmRule>> {
    const request = { columns: RULE_COLUMNS, from: 'alarm_rules', where: { 'account_id = ?': accountId } };
    return this.#parts.store.page({ ...request, fields: LIST_FIELDS, orderBy: 'name, id' }, query, ruleOf);
  }

  create(actor: Actor, input: AlarmRuleInput): Promise<AlarmRule> {
    const { store } = this.#parts;
    return store.write(() => {
      if (store.count('SELECT count(*) FROM alarm_rules WHERE account_id = ?', actor.account.id) >= MAX_RULES) {
        throw conflict(`An account has at most ${MAX_RULES} alarm rules.`);
      }
      return ruleOf(this.#save(actor, { ...DEFAULTS, ...input, id: randomUUID() }));
    });
  }

  update(actor: Actor, id: string, changes: AlarmRuleChanges): Promise<AlarmRule> {
    return this.#parts.store.write(() => {
      const before = this.#row(actor.account.id, id);
      const target = changes.entity || changes.tag ? { entity: null, tag: null } : {};
      const after = this.#save(actor, { ...ruleOf(before), ...target, ...changes }, ruleOf(before));
      this.#parts.alarmMonitor.ruleChanged(before, after);
      return ruleOf(after);
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    const { store, audit, alarmMonitor } = this.#parts;
    return store.write(() => {
      const rule = this.#row(actor.account.id, id);
      alarmMonitor.ruleDeleted(rule);
      store.run('DELETE FROM alarm_rules WHERE id = ?', id);
      audit.record(actor, 'delete', 'alarm_rule', rule);
    });
  }

  #save(actor: Actor, rule: Settings, before?: AlarmRule): RuleRow {
    const { store, audit, entityLookup, clock } = this.#parts;
    const accountId = actor.account.id;
    const { id, name, field, operator, threshold, durationSeconds, hysteresis, entity, tag, severity, enabled } = rule;
    if ((entity === null) === (tag === null)) throw invalid('entity: give either an entity or a tag');
    if (hysteresis > 0 && !takesHysteresis(operator)) throw invalid(`hysteresis: must be 0 for ${operator}`);
    const entityNo = entity === null ? null : entityLookup.resolve(accountId, entity, 'entity').no;
    const others = 'SELECT count(*) FROM alarm_rules WHERE account_id = ? AND entity_no IS ? AND tag IS ? AND id != ?';
    if (store.count(others, accountId, entityNo, tag, id) >= MAX_RULES_PER_TARGET) {
      throw conflict(`An entity or a tag has at most ${MAX_RULES_PER_TARGET} alarm rules.`);
    }
    const columns = 'name, field, operator, threshold, duration_seconds, hysteresis, entity_no, tag, severity, enabled';
    const values = [name, field, operator, threshold, durationSeconds, hysteresis, entityNo, tag, severity, +enabled];
    const slots = values.map(() => '?').join(', ');
    store.run(
      `INSERT INTO alarm_rules (id, account_id, created_at, ${columns}) VALUES (?, ?, ?, ${slots})
       ON CONFLICT (id) DO UPDATE SET (${columns}) = (${slots})`,
      ...[id, accountId, clock(), ...values, ...values],
    );
    const row = this.#row(accountId, id);
    audit.record(actor, before ? 'update' : 'create', 'alarm_rule', rule, changesBetween(before ?? {}, ruleOf(row)));
    return row;
  }

  #row(accountId: string, id: string): RuleRow {
    const row = this.#parts.ruleLookup.find(id);
    if (row?.accountId !== accountId) throw notFound('Alarm rule');
    return row;
  }
}
