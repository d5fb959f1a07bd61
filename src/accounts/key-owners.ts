// A provider's user who has seen a key's secret owns the key, and must not keep through it what the provider takes away.
import type { Store } from '../store/store.js';
import { DEVICE_PERMISSIONS, type Permission } from './permissions.js';
import type { Principal } from './principal.js';
import { IS_CONFIRMED, USER_SESSIONS } from './session-queries.js';

/** What no key loses with its owner, so that a gateway or a device does not stop when somebody leaves. */
const KEPT_BY_KEYS: readonly Permission[] = ['scan:Write'];
const KEPT_BY_DEVICES = DEVICE_PERMISSIONS.filter((permission) => permission !== 'scan:Read');

const CONFIRMED_ROLE = `SELECT role FROM ${USER_SESSIONS} WHERE user_id = @ownerId AND ${IS_CONFIRMED}`;

/** Who owns a key that the caller makes or rotates. Nobody, if that is a local user or a key without an owner. */
export const ownerIdFor = (caller: Principal | undefined): string | null =>
  (caller?.user?.provider ? caller.user.id : caller?.ownerId) ?? null;

/** Undefined unless the provider has confirmed the owner lately. */
export const confirmedRoleOf = (store: Store, ownerId: string, now: number): string | undefined =>
  store.get<{ role: string }>(CONFIRMED_ROLE, { ownerId, now })?.role;

/** The key, with no more than its owner holds now. */
export function limitedTo(key: Principal, ofOwner: readonly Permission[]): Principal {
  const allowed = new Set([...ofOwner, ...(key.entityId ? KEPT_BY_DEVICES : KEPT_BY_KEYS)]);
  const all = [...key.permissions];
  return {
    ...key,
    permissions: new Set(all.filter((permission) => allowed.has(permission))),
    withheld: new Set(all.filter((permission) => !allowed.has(permission))),
  };
}
