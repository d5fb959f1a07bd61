// Nobody can grant more than they hold, so an account that loses its last admin cannot make another.
import { Refusal } from '../base/errors.js';
import type { Store } from '../store/store.js';
import { BUILT_IN_ROLES, PERMISSIONS, type Permission } from './permissions.js';
import type { Principal } from './principal.js';

/** What somebody must go on holding: everything, and failing that the right to manage users. */
const KEPT: readonly (readonly Permission[])[] = [PERMISSIONS, ['user:Write']];

const USERS = `SELECT role FROM users WHERE account_id = @id AND NOT is_disabled
  AND (provider_id IS NULL OR (SELECT settings ->> 'enabled' FROM identity_providers WHERE id = provider_id))`;
/** They are the way in when a provider is down. */
const LOCAL_USERS = `${USERS} AND provider_id IS NULL`;
const KEYS = 'SELECT role FROM api_keys WHERE account_id = @id AND entity_id IS NULL AND owner_id IS NULL';

/** For each group of holders and each of `KEPT`, whether one of them holds it. */
function coverage(store: Store, { account: { id }, key }: Principal): boolean[] {
  // A user may have no key to come back with, so only a key's caller can count on keys.
  const groups = [USERS, LOCAL_USERS].map((users) => (key ? `${users} UNION ${KEYS}` : users));
  return groups.flatMap((holders) => {
    const sql = `SELECT DISTINCT role, permissions FROM (${holders}) LEFT JOIN roles ON roles.id = role`;
    const grants = store
      .all<{ role: string; permissions: string | null }>(sql, { id })
      .map(({ role, permissions }) => BUILT_IN_ROLES[role] ?? (JSON.parse(permissions ?? '[]') as Permission[]));
    return KEPT.map((needed) => grants.some((held) => needed.every((permission) => held.includes(permission))));
  });
}

/** A write that is undone, with a 409, if it takes away the account's last admin. */
export function writeKeepingAdmin<Result>(store: Store, principal: Principal, work: () => Result): Promise<Result> {
  return store.write(() => {
    const before = coverage(store, principal);
    const result = work();
    if (coverage(store, principal).every((isHeld, index) => isHeld || !before[index])) return result;
    throw new Refusal(
      409,
      'last_admin',
      'The account would lose its last admin, or its last local one. Make another first.',
    );
  });
}
