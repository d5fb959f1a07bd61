// The record of alarms. Raising or clearing one also sees to its alert and its event.

import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { type Clock, toIso, toIsoOrNull } from '../../base/clock.js';
import { notFound } from '../../base/errors.js';
import type { Page } from '../../base/validation.js';
import type { ListFields } from '../../store/listing.js';
import type { Outbox } from '../../store/outbox.js';
import type { Store } from '../../store/store.js';
import type { Alerts } from '../alerts.js';
import { SEVERITY_RANK } from '../alerts.js';
import type { EntityLookup } from '../entity-lookup.js';
import { ALARM_CLEARED, ALARM_RAISED, type AlarmEvent, type ClearReason } from '../events.js';
import type { Alarm, alarmQuerySchema } from './alarm-schema.js';
import { describeCondition } from './condition.js';
import type { RuleRow } from './rule-lookup.js';

const COLUMNS = `id, rule_id AS ruleId, rule_name AS ruleName, entity_id AS entityId, entity_name AS entityName, field,
  severity, message, value, raised_at AS raisedAt, cleared_at AS clearedAt, reason, alert_id AS alertId`;

const WHY_CLEARED: Readonly<Record<Exclude<ClearReason, 'recovered'>, string>> = {
  rule_changed: 'the rule was changed',
  rule_disabled: 'the rule was disabled',
  rule_deleted: 'the rule was deleted',
  entity_untagged: "it no longer has the rule's tag",
  entity_deleted: 'it was deleted',
};

interface Row extends Omit<Alarm, 'status' | 'raisedAt' | 'clearedAt'> {
  readonly raisedAt: number;
  readonly clearedAt: number | null;
}

interface Subject {
  readonly no: number;
  readonly id: string;
  readonly name: string;
}

export interface AlarmParts {
  readonly store: Store;
  readonly outbox: Outbox;
  readonly entityLookup: EntityLookup;
  readonly alerts: Alerts;
  readonly clock: Clock;
}

const alarmOf = (row: Row): Alarm => ({
  ...row,
  status: row.clearedAt === null ? 'raised' : 'cleared',
  raisedAt: toIso(row.raisedAt),
  clearedAt: toIsoOrNull(row.clearedAt),
});

const LIST_FIELDS: ListFields = {
  text: { entityName: 'entity_name', ruleName: 'rule_name', message: 'message', reason: 'reason' },
  values: { status: 'cleared_at IS NOT NULL', severity: SEVERITY_RANK, raisedAt: 'raised_at', clearedAt: 'cleared_at' },
};

export class Alarms {
  readonly #parts: AlarmParts;

  constructor(parts: AlarmParts) {
    this.#parts = parts;
  }

  get(accountId: string, id: string): Alarm {
    const sql = `SELECT ${COLUMNS} FROM alarms WHERE id = ? AND account_id = ?`;
    const row = this.#parts.store.get<Row>(sql, id, accountId);
    if (!row) throw notFound('Alarm');
    return alarmOf(row);
  }

  /** Those that are raised come first. */
  list(accountId: string, query: z.infer<typeof alarmQuerySchema>): Promise<Page<Alarm>> {
    const where = {
      'account_id = ?': accountId,
      '(cleared_at IS NULL) = ?': query.status && Number(query.status === 'raised'),
      'rule_id = ?': query.ruleId,
      'entity_id = ?': query.entityId,
    };
    const request = {
      columns: COLUMNS,
      from: 'alarms',
      where,
      fields: LIST_FIELDS,
      orderBy: 'cleared_at IS NULL DESC, seq DESC',
    };
    return this.#parts.store.page(request, query, alarmOf);
  }

  /** Inside a write. Returns the alarm's id. */
  raise(rule: RuleRow, entityNo: number, value: number): string {
    const { store, alerts, clock } = this.#parts;
    const { accountId, field, severity, threshold } = rule;
    const entity = this.#subject(entityNo);
    const id = randomUUID();
    const message = `${rule.name}: ${field} of ${entity.name} is ${value}, ${describeCondition(rule)}.`;
    const details = { alarmId: id, ruleId: rule.id, field, value, threshold };
    const alertId = alerts.raise(accountId, { type: 'alarm', severity, message, entity, subject: rule.id, details });
    store.run(
      'INSERT INTO alarms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)',
      ...[id, accountId, rule.id, rule.name, entity.id, entity.name, field, severity, message, value, alertId, clock()],
    );
    this.#announce(ALARM_RAISED, id, rule, entity, { value, message });
    return id;
  }

  /** Inside a write. `value` is the last reading. */
  clear(id: string, rule: RuleRow, entityNo: number, value: number, reason: ClearReason): void {
    const { store, alerts, clock } = this.#parts;
    const entity = this.#subject(entityNo);
    store.run('UPDATE alarms SET cleared_at = ?, reason = ? WHERE id = ?', clock(), reason, id);
    const why = reason === 'recovered' ? `${rule.field} is ${value}` : WHY_CLEARED[reason];
    const message = `${rule.name} has cleared on ${entity.name}: ${why}.`;
    alerts.clear(this.get(rule.accountId, id).alertId, message);
    this.#announce(ALARM_CLEARED, id, rule, entity, { value, message });
  }

  #subject(entityNo: number): Subject {
    return this.#parts.store.get<Subject>('SELECT no, id, name FROM entities WHERE no = ?', entityNo) as Subject;
  }

  #announce(
    topic: string,
    alarmId: string,
    { accountId, id, name, field, operator, threshold }: RuleRow,
    subject: Subject,
    latest: Pick<AlarmEvent, 'value' | 'message'>,
  ): void {
    const { outbox, entityLookup } = this.#parts;
    outbox.emit(topic, accountId, () => {
      const { severity, raisedAt, clearedAt, reason } = this.get(accountId, alarmId);
      const entity = entityLookup.refOf(accountId, subject);
      const rule = { id, name, field, operator, threshold };
      const event: AlarmEvent = { alarmId, entity, rule, severity, ...latest, raisedAt, clearedAt, reason };
      return JSON.stringify(event);
    });
  }
}
