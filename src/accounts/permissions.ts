export const PERMISSIONS = [
  'scan:Write',
  'scan:Read',
  'profile:Read',
  'profile:Write',
  'key:Read',
  'key:Write',
  'role:Read',
  'role:Write',
  'user:Read',
  'user:Write',
  'audit:Read',
  'analytics:Read',
  'blockedIp:Read',
  'blockedIp:Write',
  'engine:Read',
  'entity:Read',
  'entity:Write',
  'entity:WriteMessages',
  'entity:CheckMessages',
  'entity:ListMessages',
  'message:Read',
  'message:Write',
  'alert:Read',
  'alert:Write',
  'file:Read',
  'file:Write',
  'workflow:Read',
  'workflow:Write',
  'workflow:Run',
  'vault:Read',
  'vault:Write',
] as const;
export type Permission = (typeof PERMISSIONS)[number];

/** All that an entity's key can ever do, whatever its role: a stolen device must not manage the account. */
export const DEVICE_PERMISSIONS: readonly Permission[] = [
  'entity:WriteMessages',
  'entity:CheckMessages',
  'entity:ListMessages',
  'scan:Write',
  'scan:Read',
];

/** Every account has these, on every plan, and they follow the release: `admin` gains each new permission. */
export const BUILT_IN_ROLES: Readonly<Record<string, readonly Permission[]>> = {
  admin: PERMISSIONS,
  viewer: [...PERMISSIONS.filter((permission) => permission.endsWith(':Read')), 'entity:ListMessages'],
  scanner: ['scan:Write', 'scan:Read'],
  entity: ['entity:WriteMessages', 'entity:CheckMessages'],
  'entity-history': ['entity:WriteMessages', 'entity:CheckMessages', 'entity:ListMessages'],
};
