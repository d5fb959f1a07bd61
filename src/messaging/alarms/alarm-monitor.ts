// Holds readings against alarm rules. All that it knows of a rule and an entity is one row, written in the reading's
// commit, so readings that arrive together, a rollback and a restart need no care.
import type { Clock } from '../../base/clock.js';
import { MINUTE_MS, SECOND_MS } from '../../base/units.js';
import type { Store } from '../../store/store.js';
import type { EntityLookup } from '../entity-lookup.js';
import type { ClearReason } from '../events.js';
import type { Incoming } from '../incoming.js';
import { readingsOf, readingTime } from '../readings.js';
import type { Alarms } from './alarms.js';
import { isBreach } from './condition.js';
import { type RuleLookup, type RuleRow, watches } from './rule-lookup.js';

/** When every reading has been late for this long, the device's clock was set back. */
const CLOCK_SET_BACK_MS = 5 * MINUTE_MS;
const DUE_SLICE = 500;

interface State {
  readonly rule_id: string;
  readonly entity_no: number;
  /** The newest reading, and its time. */
  value: number;
  read_at: number;
  /** When the late readings since then began to arrive. */
  late_since: number | null;
  /** While a breach waits out its duration: when it began by the device's clock, and when it is due by ours. */
  breach_since: number | null;
  due_at: number | null;
  alarm_id: string | null;
}

type Report = Pick<Incoming, 'data'> & Partial<Pick<Incoming, 'tags' | 'timestamp'>>;

const UNBREACHED = { late_since: null, breach_since: null, due_at: null, alarm_id: null };

export interface AlarmMonitorParts {
  readonly store: Store;
  readonly entityLookup: EntityLookup;
  readonly ruleLookup: RuleLookup;
  readonly alarms: Alarms;
  readonly clock: Clock;
}

export class AlarmMonitor {
  readonly #parts: AlarmMonitorParts;

  constructor(parts: AlarmMonitorParts) {
    this.#parts = parts;
  }

  /** Inside the write that stores a publish, or a device's own change to its state. */
  observe(accountId: string, entityNo: number, { data, tags, timestamp }: Report, now: number): void {
    const rules = this.#parts.ruleLookup.watching(accountId, entityNo);
    if (rules.length === 0) return;
    const readings = readingsOf(JSON.parse(data), tags?.[0], rules.length === 1 ? rules[0]?.field : undefined);
    const time = Math.min(now, readingTime(timestamp?.time ?? now, now));
    for (const rule of rules) {
      const value = readings.get(rule.field);
      if (value !== undefined) this.#take(rule, entityNo, value, time, now);
    }
  }

  /** Raises the alarms whose duration has passed with no further reading. */
  async raiseDue(): Promise<void> {
    const { store, clock } = this.#parts;
    const due = (limit: number): State[] => this.#states('due_at <= ? LIMIT ?', clock(), limit);
    while (due(1).length > 0) {
      await store.write(() => {
        for (const state of due(DUE_SLICE)) {
          this.#raise(this.#ruleOf(state), state);
          this.#save(state);
        }
      });
    }
  }

  /** Inside a write. An alarm that the new rule would keep stays raised, and gives no second notice. */
  ruleChanged(before: RuleRow, after: RuleRow): void {
    const longerMs = Math.round((after.durationSeconds - before.durationSeconds) * SECOND_MS);
    for (const state of this.#states('rule_id = ?', after.id)) {
      const { entity_no: no, value, alarm_id } = state;
      const isWatched = after.field === before.field && watches(after, no, this.#parts.entityLookup.tagsOf(no));
      if (!isWatched) {
        this.#drop(before, state, after.enabled ? 'rule_changed' : 'rule_disabled');
        continue;
      }
      if (!isBreach(after, value, alarm_id !== null)) this.#end(after, state, 'rule_changed');
      else if (state.due_at !== null) state.due_at += longerMs;
      this.#save(state);
    }
  }

  /** Inside a write, before the rule goes. */
  ruleDeleted(rule: RuleRow): void {
    for (const state of this.#states('rule_id = ?', rule.id)) this.#drop(rule, state, 'rule_deleted');
  }

  /** Inside a write, before the tags change: a subscription by tag must still hear that the alarm has cleared. */
  entityRetagged(entityNo: number, tags: readonly string[]): void {
    for (const state of this.#states('entity_no = ?', entityNo)) {
      const rule = this.#ruleOf(state);
      if (!watches(rule, entityNo, tags)) this.#drop(rule, state, 'entity_untagged');
    }
  }

  /** Inside a write, before the entity goes. */
  entityDeleted(entityNo: number): void {
    for (const state of this.#states('entity_no = ?', entityNo))
      this.#drop(this.#ruleOf(state), state, 'entity_deleted');
  }

  #take(rule: RuleRow, entityNo: number, value: number, time: number, now: number): void {
    // The usual case in one statement: all was well, and still is.
    const stillWell = `UPDATE alarm_states SET value = ?, read_at = ?, late_since = NULL
                       WHERE entity_no = ? AND rule_id = ? AND read_at <= ? AND due_at IS NULL AND alarm_id IS NULL`;
    const { store } = this.#parts;
    if (!isBreach(rule, value, false) && store.run(stillWell, value, time, entityNo, rule.id, time).changes > 0) return;
    const [known] = this.#states('rule_id = ? AND entity_no = ?', rule.id, entityNo);
    const state = known ?? { rule_id: rule.id, entity_no: entityNo, value, read_at: time, ...UNBREACHED };
    if (time < state.read_at && now - (state.late_since ?? now) < CLOCK_SET_BACK_MS) {
      if (state.late_since === null) this.#save({ ...state, late_since: now });
      return;
    }
    state.value = value;
    state.read_at = time;
    state.late_since = null;
    if (!isBreach(rule, value, state.alarm_id !== null)) {
      this.#end(rule, state, 'recovered');
    } else if (state.alarm_id === null) {
      // Buffered readings use the duration up by their own times; what is left of it runs from their arrival.
      state.breach_since ??= time;
      const leftMs = Math.round(rule.durationSeconds * SECOND_MS) - (time - state.breach_since);
      state.due_at = Math.min(state.due_at ?? Infinity, now + leftMs);
      if (state.due_at <= now) this.#raise(rule, state);
    }
    this.#save(state);
  }

  #raise(rule: RuleRow, state: State): void {
    Object.assign(state, UNBREACHED, { alarm_id: this.#parts.alarms.raise(rule, state.entity_no, state.value) });
  }

  #end(rule: RuleRow, state: State, reason: ClearReason): void {
    if (state.alarm_id !== null) this.#parts.alarms.clear(state.alarm_id, rule, state.entity_no, state.value, reason);
    Object.assign(state, UNBREACHED);
  }

  #drop(rule: RuleRow, state: State, reason: ClearReason): void {
    this.#end(rule, state, reason);
    this.#parts.store.run('DELETE FROM alarm_states WHERE rule_id = ? AND entity_no = ?', rule.id, state.entity_no);
  }

  #ruleOf({ rule_id }: State): RuleRow {
    return this.#parts.ruleLookup.find(rule_id) as RuleRow;
  }

  #states(where: string, ...parameters: unknown[]): State[] {
    return this.#parts.store.all<State>(`SELECT * FROM alarm_states WHERE ${where}`, ...parameters);
  }

  #save(state: State): void {
    const sql = `INSERT OR REPLACE INTO alarm_states
                 VALUES (@entity_no, @rule_id, @value, @read_at, @late_since, @breach_since, @due_at, @alarm_id)`;
    this.#parts.store.run(sql, state);
  }
}
