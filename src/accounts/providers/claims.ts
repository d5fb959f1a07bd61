// Reads a person's name and groups from the claims of an ID token or of userinfo.

export type Claims = Readonly<Record<string, unknown>>;

const isObject = (value: unknown): value is Claims => typeof value === 'object' && value !== null;

/** A claim's own name may hold dots, as the URLs of ADFS and Auth0 do, so any dot may or may not go a level down. */
function claimAt(claims: unknown, path: string): unknown {
  if (!isObject(claims)) return undefined;
  if (Object.hasOwn(claims, path)) return claims[path];
  return Object.keys(claims)
    .filter((name) => path.startsWith(`${name}.`))
    .map((name) => claimAt(claims[name], path.slice(name.length + 1)))
    .find((value) => value !== undefined);
}

/** Undefined without the claim. ADFS gives a lone group as a string. */
export function groupsIn(claims: Claims, path: string): string[] | undefined {
  const value = claimAt(claims, path);
  if (value === undefined || value === null) return undefined;
  return [value]
    .flat()
    .filter((group) => typeof group === 'string' || typeof group === 'number')
    .map(String);
}

/** Entra ID leaves the groups out for a user who is in more than 200, and says so in this way. */
export const hasOverage = (claims: Claims, path: string): boolean => claimAt(claims._claim_names, path) !== undefined;

export function nameIn(claims: Claims): string | undefined {
  const email = String(claims.email_verified) === 'false' ? undefined : claims.email;
  const names = [email, claims.preferred_username, claims.upn, claims.unique_name];
  return names.find((name): name is string => typeof name === 'string' && name.trim() !== '');
}
