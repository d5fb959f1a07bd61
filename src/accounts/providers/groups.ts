// Compares the names and DNs of groups as people and providers write them.

export interface Mapping {
  readonly group: string;
  readonly role: string;
}

/** Each is `type=value`, and ends at a comma that no backslash escapes (RFC 4514). */
const rdnsOf = (dn: string): string[] => dn.match(/(?:\\.|[^\\,])+/gs) ?? [];

export const isDn = (text: string): boolean =>
  text.includes('=') && rdnsOf(text).every((rdn) => /^\s*[\w.-]+\s*=/.test(rdn));

/** Not NFKC, under which a group that anybody may make could pass for another. */
const fold = (text: string): string => text.trim().normalize('NFC').toLowerCase();

const unescaped = (value: string): string =>
  value.replace(/((?:\\[\da-f]{2})+)|\\(.)/gis, (_all, hex?: string, character = '') =>
    hex ? Buffer.from(hex.replaceAll('\\', ''), 'hex').toString() : (character as string),
  );

/** From the entry up to the root. */
export function partsOf(dn: string): [type: string, value: string][] {
  return rdnsOf(dn).map((rdn) => {
    const at = rdn.indexOf('=');
    return [fold(rdn.slice(0, at)), fold(unescaped(rdn.slice(at + 1)))];
  });
}

/** The same for every spelling of a group. Keycloak writes a top-level group as a path. */
export const keyOf = (group: string): string =>
  JSON.stringify(isDn(group) ? partsOf(group) : fold(group).replace(/^\//, ''));

/** The name of the entry, if it lies below `baseDn`. */
export function nameBelow(dn: string, baseDn: string): string | undefined {
  const [own, ...above] = partsOf(dn);
  const isBelow = JSON.stringify(above.slice(-partsOf(baseDn).length)) === keyOf(baseDn);
  // A name that reads as a DN would pass for that other group.
  return isBelow && own && !isDn(own[1]) ? own[1] : undefined;
}

export function roleFor(mappings: readonly Mapping[], groups: readonly string[]): string | undefined {
  const held = new Set(groups.map(keyOf));
  return mappings.find(({ group }) => held.has(keyOf(group)))?.role;
}
