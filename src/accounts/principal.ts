import { z } from 'zod';
import { forbidden, Refusal } from '../base/errors.js';
import type { Owner } from '../base/fairness/owner.js';
import type { Permission } from './permissions.js';
import type { Feature, Plan } from './plan-limits.js';

export interface Account {
  readonly id: string;
  readonly name: string;
  readonly plan: Plan;
  /** Exempt from the limit on entities. */
  readonly test: boolean;
}

/** Who did something, as the audit log records it. With neither key nor user, it was the appliance or its console. */
export interface Actor {
  readonly account: Pick<Account, 'id'>;
  readonly key?: { readonly id: string; readonly name: string };
  readonly user?: { readonly id: string; readonly email: string };
}

export const ownerOf = ({ account, key, user }: Actor): Owner => ({ account: account.id, key: (key ?? user)?.id });

export const signedInUserSchema = z.object({
  id: z.string(),
  email: z.string(),
  provider: z.string().nullable().describe('Null for a local user.'),
  totp: z.enum(['on', 'off', 'required']).describe('While it is `required`, the user can do nothing but enrol.'),
  recoveryCodesLeft: z.int(),
});

/** An authenticated caller. */
export interface Principal extends Actor {
  readonly account: Account;
  readonly user?: z.infer<typeof signedInUserSchema>;
  readonly role: string;
  readonly permissions: ReadonlySet<Permission>;
  readonly isOperator: boolean;
  /** The scan profile linked to the key; the account's default applies without one. */
  readonly profileId?: string;
  /** Whether that is the only profile that the key may use. */
  readonly isProfileLocked?: boolean;
  /** Set when the key belongs to a device. */
  readonly entityId?: string;
  /** The provider's user who owns the key. */
  readonly ownerId?: string;
  /** What the key's role grants and its owner does not hold now. */
  readonly withheld?: ReadonlySet<Permission>;
}

export function requirePermission(principal: Principal, permission: Permission): void {
  if (principal.permissions.has(permission)) return;
  const message = principal.withheld?.has(permission)
    ? `The identity provider no longer confirms that this key's owner has the permission ${permission}. ` +
      'They must sign in again, or a local user must rotate the key.'
    : `The role "${principal.role}" lacks the permission ${permission}.`;
  throw new Refusal(403, 'forbidden', message, { fields: { permission } });
}

export function requireOperator(principal: Principal): void {
  if (!principal.isOperator) throw forbidden('Only the operator may do this.');
}

/** The profile that the caller names, or else the key's. Wherever a caller can name one, it must pass through here. */
export function chosenProfileId(
  { profileId, isProfileLocked }: Principal,
  named?: string | null,
  why = 'cannot choose another',
): string | undefined {
  const chosen = named?.trim() || profileId;
  if (!isProfileLocked || chosen === profileId) return chosen;
  throw new Refusal(403, 'profile_locked', `This key is locked to its profile, and ${why}.`);
}

const FEATURE_NAMES: Readonly<Record<Feature, string>> = {
  webhooks: 'webhooks',
  deferredScans: 'deferred scans',
  auditLog: 'the audit log',
  analytics: 'analytics',
  customRoles: 'custom roles',
  blockedIps: 'blocking addresses',
};

export function requireFeature({ plan }: Account, feature: Feature): void {
  if (plan[feature]) return;
  throw new Refusal(403, 'plan_required', `The ${plan.name} plan does not include ${FEATURE_NAMES[feature]}.`, {
    fields: { feature, current_plan: plan.name, upgrade: true },
  });
}
