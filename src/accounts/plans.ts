import { conflict, invalid, notFound } from '../base/errors.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { changesBetween } from './audit-changes.js';
import { APPLIANCE, BUILT_IN_PLANS, type Plan, type PlanLimits } from './plan-limits.js';
import type { Actor } from './principal.js';

const defaultsOf = (name: string): PlanLimits | undefined =>
  Object.hasOwn(BUILT_IN_PLANS, name) ? BUILT_IN_PLANS[name] : undefined;

/** Only the operator's edits are stored, so that a limit which a later release adds gets its default. */
export class Plans {
  readonly #store: Store;
  readonly #audit: AuditLog;
  /** Every request needs its plan. */
  readonly #cache = new Map<string, Plan>();

  constructor(store: Store, audit: AuditLog) {
    this.#store = store;
    this.#audit = audit;
  }

  find(name: string): Plan | undefined {
    const plan = this.#cache.get(name) ?? this.#load(name);
    if (plan && !this.#store.db.inTransaction) this.#cache.set(name, plan);
    return plan;
  }

  get(name: string): Plan {
    const plan = this.find(name);
    if (!plan) throw notFound('Plan');
    return plan;
  }

  list(): Plan[] {
    const stored = this.#store.all<{ name: string }>('SELECT name FROM plans ORDER BY name').map(({ name }) => name);
    return [...new Set([...Object.keys(BUILT_IN_PLANS), ...stored])].map((name) => this.get(name));
  }

  /** Limits that are left out keep their value; in a new plan that is the appliance's. */
  async put(actor: Actor, name: string, limits: Partial<PlanLimits>): Promise<Plan> {
    if (!/^[a-z0-9][a-z0-9_-]{0,63}$/.test(name)) {
      throw invalid("A plan's name is up to 64 lower-case letters, digits, hyphens and underscores.");
    }
    await this.#store.write(() => {
      const before = this.#load(name);
      const edits = JSON.stringify({ ...this.#editsOf(name), ...limits });
      this.#store.run('INSERT OR REPLACE INTO plans VALUES (?, ?)', name, edits);
      const details = before ? changesBetween(before, { ...before, ...limits }) : limits;
      this.#audit.record(actor, before ? 'update' : 'create', 'plan', { id: name, name }, details);
      this.#store.afterCommit(() => this.#cache.delete(name));
    });
    return this.get(name);
  }

  /** A built-in plan goes back to its defaults. */
  delete(actor: Actor, name: string): Promise<void> {
    return this.#store.write(() => {
      this.get(name);
      if (!defaultsOf(name) && this.#store.get('SELECT 1 FROM accounts WHERE plan = ?', name)) {
        throw conflict('An account is on this plan. Move it to another first.');
      }
      this.#store.run('DELETE FROM plans WHERE name = ?', name);
      this.#audit.record(actor, 'delete', 'plan', { id: name, name });
      this.#store.afterCommit(() => this.#cache.delete(name));
    });
  }

  #editsOf(name: string): Partial<PlanLimits> | undefined {
    const row = this.#store.get<{ limits: string }>('SELECT limits FROM plans WHERE name = ?', name);
    return row && (JSON.parse(row.limits) as Partial<PlanLimits>);
  }

  #load(name: string): Plan | undefined {
    const edits = this.#editsOf(name);
    if (!edits && !defaultsOf(name)) return undefined;
    return { name, ...(defaultsOf(name) ?? APPLIANCE), ...edits };
  }
}
