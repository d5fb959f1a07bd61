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
] as const;
export type Permission = (typeof PERMISSIONS)[number];

/** Every account has these, on every plan, and they follow the release: `admin` gains each new permission. */
export const BUILT_IN_ROLES: Readonly<Record<string, readonly Permission[]>> = {
  admin: PERMISSIONS,
  viewer: PERMISSIONS.filter((permission) => permission.endsWith(':Read')),
  scanner: ['scan:Write', 'scan:Read'],
};
