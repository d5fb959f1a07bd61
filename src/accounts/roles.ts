import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { conflict, forbidden, invalid, notFound } from '../base/errors.js';
import { nameSchema } from '../base/validation.js';
import type { Store } from '../store/store.js';
import type { AuditLog } from './audit.js';
import { changesBetween } from './audit-changes.js';
import { writeKeepingAdmin } from './last-admin.js';
import { BUILT_IN_ROLES, PERMISSIONS, type Permission } from './permissions.js';
import type { Principal } from './principal.js';

const MAX_ROLES = 200;

export const roleInputSchema = z.strictObject({
  name: nameSchema,
  permissions: z.array(z.enum(PERMISSIONS)).max(PERMISSIONS.length * 2),
});
type RoleInput = z.infer<typeof roleInputSchema>;

export const roleSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    permissions: z.array(z.enum(PERMISSIONS)).readonly(),
    builtIn: z.boolean(),
  })
  .meta({ id: 'Role' });
export type Role = z.infer<typeof roleSchema>;

interface RoleRow {
  readonly id: string;
  readonly name: string;
  readonly permissions: string;
}

const roleOf = ({ id, name, permissions }: RoleRow): Role => ({
  id,
  name,
  permissions: JSON.parse(permissions) as Permission[],
  builtIn: false,
});

const BUILT_IN = new Map(
  Object.entries(BUILT_IN_ROLES).map(([name, permissions]): [string, Role] => [
    name,
    { id: name, name, permissions, builtIn: true },
  ]),
);

/** Keys and users hold a role's id, which for a built-in role is its name. Callers may give either. */
export class Roles {
  readonly #store: Store;
  readonly #audit: AuditLog;

  constructor(store: Store, audit: AuditLog) {
    this.#store = store;
    this.#audit = audit;
  }

  find(accountId: string, idOrName: string): Role | undefined {
    const builtIn = BUILT_IN.get(idOrName);
    if (builtIn) return builtIn;
    const sql =
      'SELECT * FROM roles WHERE account_id = @accountId AND (id = @idOrName OR name = @idOrName) ORDER BY id = @idOrName DESC';
    const row = this.#store.get<RoleRow>(sql, { accountId, idOrName });
    return row && roleOf(row);
  }

  get(accountId: string, id: string): Role {
    const role = this.find(accountId, id);
    if (!role) throw notFound('Role');
    return role;
  }

  nameOf(accountId: string, id: string): string | null {
    return this.find(accountId, id)?.name ?? null;
  }

  list(accountId: string): Role[] {
    const rows = this.#store.all<RoleRow>('SELECT * FROM roles WHERE account_id = ? ORDER BY name', accountId);
    return [...BUILT_IN.values(), ...rows.map(roleOf)];
  }

  /** The role, if the caller holds all of it: nobody hands out, or takes over, more than they have. */
  grantable(principal: Principal, idOrName: string): Role {
    const role = this.find(principal.account.id, idOrName);
    if (!role) throw invalid(`There is no role "${idOrName}".`);
    this.#assertHeld(principal, role.permissions);
    return role;
  }

  create(principal: Principal, { name, permissions }: RoleInput): Promise<Role> {
    return this.#store.write(() => {
      const accountId = principal.account.id;
      this.#assertHeld(principal, permissions);
      if (this.find(accountId, name)) throw conflict(`A role named "${name}" exists already.`);
      if (this.list(accountId).length >= MAX_ROLES) throw conflict(`An account has at most ${MAX_ROLES} roles.`);
      const id = randomUUID();
      this.#store.run(
        'INSERT INTO roles VALUES (?, ?, ?, ?)',
        id,
        accountId,
        name,
        JSON.stringify([...new Set(permissions)]),
      );
      this.#audit.record(principal, 'create', 'role', { id, name }, { permissions });
      return this.get(accountId, id);
    });
  }

  update(principal: Principal, id: string, changes: Partial<RoleInput>): Promise<Role> {
    return writeKeepingAdmin(this.#store, principal, () => {
      const before = this.#editable(principal, id);
      const role = { ...before, ...changes };
      this.#assertHeld(principal, role.permissions);
      const namesake = this.find(principal.account.id, role.name);
      if (namesake && namesake.id !== role.id) throw conflict(`A role named "${role.name}" exists already.`);
      const permissions = JSON.stringify([...new Set(role.permissions)]);
      this.#store.run('UPDATE roles SET name = ?, permissions = ? WHERE id = ?', role.name, permissions, role.id);
      this.#audit.record(principal, 'update', 'role', role, changesBetween(before, role));
      return this.get(principal.account.id, role.id);
    });
  }

  delete(principal: Principal, id: string): Promise<void> {
    return this.#store.write(() => {
      const role = this.#editable(principal, id);
      const sql = 'SELECT 1 FROM api_keys WHERE role = @id UNION ALL SELECT 1 FROM users WHERE role = @id';
      if (this.#store.get(sql, { id: role.id })) throw conflict('A key or a user still has this role.');
      const mapped = "SELECT 1 FROM identity_providers, json_each(settings, '$.mappings') WHERE value ->> 'role' = ?";
      if (this.#store.get(mapped, role.id)) throw conflict('An identity provider still gives this role to a group.');
      this.#store.run('DELETE FROM roles WHERE id = ?', role.id);
      this.#audit.record(principal, 'delete', 'role', role);
    });
  }

  #editable(principal: Principal, id: string): Role {
    const role = this.get(principal.account.id, id);
    if (role.builtIn) throw conflict('A built-in role cannot be changed.');
    this.#assertHeld(principal, role.permissions);
    return role;
  }

  #assertHeld(principal: Principal, permissions: readonly Permission[]): void {
    const lacking = permissions.filter((permission) => !principal.permissions.has(permission));
    if (lacking.length > 0) throw forbidden(`That role has permissions which yours lacks: ${lacking.join(', ')}.`);
  }
}
