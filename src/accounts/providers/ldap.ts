// Finds a person and their groups in Active Directory, OpenLDAP or the like.
import { type Client, type Entry, Filter, InvalidCredentialsError, NoSuchObjectError, ResultCodeError } from 'ldapts';
import type { Clock } from '../../base/clock.js';
import { DAY_MS } from '../../base/units.js';
import type { OutboundClient } from '../../outbound/client.js';
import { keyOf, nameBelow, partsOf } from './groups.js';
import { Denied, type Identity } from './identity.js';
import { withDirectory } from './ldap-connection.js';
import { type LdapProvider, USERNAME } from './settings.js';

const MAX_GROUPS = 2000;
const GROUPS_PER_SEARCH = 100;
const NO_ATTRIBUTES = ['1.1'];
const USER_ATTRIBUTES = [
  ...['objectGUID', 'entryUUID', 'nsUniqueId', 'mail', 'userPrincipalName', 'sAMAccountName', 'uid', 'memberOf'],
  ...['userAccountControl', 'accountExpires', 'pwdAccountLockedTime', 'nsAccountLock', 'shadowExpire'],
];
const AD_ACCOUNT_DISABLED = 0x2;
/** Active Directory counts tenths of microseconds from here. */
const AD_EPOCH_MS = Date.UTC(1601, 0);
const LOCKED_FOR_GOOD = '000001010000Z';
/** Busy and unavailable. Any other refusal of a bind is about the user. */
const PASSING_FAULTS = [51, 52];

/** `DOMAIN\user` is `user`. The rest is what a directory ignores, so that one user has one count of wrong passwords. */
export const plainUsername = (typed: string): string =>
  typed
    .replace(/^[^\\]*\\/, '')
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\s+/g, ' ')
    .trim()
    .toLowerCase();

/** A server spells an attribute's name as its schema does. */
function valuesOf(entry: Entry, attribute: string): string[] {
  const name = Object.keys(entry).find((key) => key.toLowerCase() === attribute.toLowerCase()) ?? '';
  return [entry[name] ?? []].flat().map((value) => (Buffer.isBuffer(value) ? value.toString('hex') : value));
}

const firstOf = (entry: Entry, ...attributes: string[]): string | undefined =>
  attributes.flatMap((attribute) => valuesOf(entry, attribute))[0];

const anyOf = (attributes: readonly string[], values: readonly string[]): string =>
  values.flatMap((value) => attributes.map((attribute) => `(${attribute}=${Filter.escape(value)})`)).join('');

function filterFor({ userFilter }: LdapProvider, username: string): string {
  if (userFilter) return userFilter.replaceAll(USERNAME, () => Filter.escape(username));
  const names = ['uid', 'sAMAccountName', ...(username.includes('@') ? ['userPrincipalName', 'mail'] : [])];
  return `(&(|${anyOf(['objectClass'], ['person', 'posixAccount'])})(|${anyOf(names, [username])}))`;
}

export function isDisabled(entry: Entry, now: number): boolean {
  const numberOf = (attribute: string): number => Number(firstOf(entry, attribute) ?? 0);
  const [adExpiry, shadowExpiry] = [numberOf('accountExpires'), numberOf('shadowExpire')];
  return (
    (numberOf('userAccountControl') & AD_ACCOUNT_DISABLED) !== 0 ||
    (adExpiry > 0 && AD_EPOCH_MS + adExpiry / 10_000 <= now) ||
    (shadowExpiry > 0 && shadowExpiry * DAY_MS <= now) ||
    firstOf(entry, 'nsAccountLock')?.toLowerCase() === 'true' ||
    firstOf(entry, 'pwdAccountLockedTime') === LOCKED_FOR_GOOD
  );
}

async function bindAsService(client: Client, { bindDn, bindPassword }: LdapProvider): Promise<void> {
  await client.bind(bindDn ?? '', bindDn ? (bindPassword as string) : '').catch((error: unknown) => {
    throw error instanceof InvalidCredentialsError
      ? new Error('The directory refused the bind DN or its password.')
      : error;
  });
}

async function search(client: Client, base: string, options: Parameters<Client['search']>[1]): Promise<Entry[]> {
  const { searchEntries } = await client.search(base, options).catch((error: unknown) => {
    throw error instanceof NoSuchObjectError ? new Error(`${base} does not exist, or may not be searched.`) : error;
  });
  return searchEntries;
}

/** Groups often lie beside the users' branch, so without a base of their own the whole domain is searched. */
function groupBaseOf({ groupBaseDn, baseDn }: LdapProvider): string {
  const domain = partsOf(baseDn).filter(([type]) => type === 'dc');
  return groupBaseDn ?? (domain.map((part) => part.join('=')).join() || baseDn);
}

/** From `memberOf` and from the groups that list the user, and then from the groups that list those. */
async function groupsOf(client: Client, provider: LdapProvider, user: Entry): Promise<string[]> {
  const found = new Map<string, string>();
  const unsearched: string[] = [];
  const add = (dn: string): void => {
    if (found.has(keyOf(dn))) return;
    if (found.size === MAX_GROUPS) throw new Denied(`The user is in more than ${MAX_GROUPS} groups.`);
    found.set(keyOf(dn), dn);
    unsearched.push(dn);
  };
  const addGroupsOf = async (members: string[], uids: string[] = []): Promise<void> => {
    const filter = `(|${anyOf(['member', 'uniqueMember'], members)}${anyOf(['memberUid'], uids)})`;
    const entries = await search(client, groupBaseOf(provider), { filter, attributes: NO_ATTRIBUTES, paged: true });
    for (const { dn } of entries) add(dn);
  };
  for (const dn of valuesOf(user, 'memberOf')) add(dn);
  await addGroupsOf([user.dn], valuesOf(user, 'uid'));
  while (unsearched.length > 0) await addGroupsOf(unsearched.splice(0, GROUPS_PER_SEARCH));
  const { groupBaseDn } = provider;
  return [...found.values()].flatMap((dn) => [dn, (groupBaseDn && nameBelow(dn, groupBaseDn)) || []].flat());
}

export class Ldap {
  readonly #outbound: OutboundClient;
  readonly #clock: Clock;

  constructor(outbound: OutboundClient, clock: Clock) {
    this.#outbound = outbound;
    this.#clock = clock;
  }

  async signIn(provider: LdapProvider, username: string, password: string): Promise<Identity> {
    // A server takes a name without a password as an anonymous bind, and says yes.
    if (/^\0*$/.test(password)) throw new Denied('The password is empty.');
    return this.#identify(provider, username, async (client, { dn }) => {
      await client.bind(dn, password).catch((error: unknown) => {
        const isAboutUser = error instanceof ResultCodeError && !PASSING_FAULTS.includes(error.code);
        throw isAboutUser ? new Denied('The directory refused the password.', username) : error;
      });
      await bindAsService(client, provider);
    });
  }

  /** Without the user's password. */
  lookUp(provider: LdapProvider, username: string): Promise<Identity> {
    return this.#identify(provider, username, (_client, entry) => {
      // At sign-in the server itself knows whether such a lock has run out.
      if (firstOf(entry, 'pwdAccountLockedTime')) throw new Denied('The user is locked in the directory.');
    });
  }

  async test(provider: LdapProvider): Promise<string> {
    await withDirectory(provider, this.#outbound, async (client) => {
      await bindAsService(client, provider);
      for (const base of [provider.baseDn, groupBaseOf(provider)]) {
        await search(client, base, { scope: 'base', attributes: NO_ATTRIBUTES });
      }
    });
    return 'The directory answers over TLS, and can be searched.';
  }

  #identify(
    provider: LdapProvider,
    username: string,
    verify: (client: Client, entry: Entry) => Promise<void> | void,
  ): Promise<Identity> {
    return withDirectory(provider, this.#outbound, async (client) => {
      await bindAsService(client, provider);
      const [entry, other] = await search(client, provider.baseDn, {
        filter: filterFor(provider, username),
        attributes: USER_ATTRIBUTES,
        explicitBufferAttributes: ['objectGUID'],
        sizeLimit: 2,
      });
      if (!entry) throw new Denied('The directory has no such user.');
      if (other) throw new Denied('The directory has several users of that name.', username);
      if (isDisabled(entry, this.#clock())) throw new Denied('The user is disabled in the directory.', username);
      await verify(client, entry);
      return {
        subject: firstOf(entry, 'objectGUID', 'entryUUID', 'nsUniqueId') ?? keyOf(entry.dn),
        name: firstOf(entry, 'userPrincipalName', 'mail', 'sAMAccountName', 'uid') ?? username,
        groups: await groupsOf(client, provider, entry),
        credential: username,
      };
    });
  }
}
