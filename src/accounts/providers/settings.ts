// What an admin says of an identity provider.
import { X509Certificate } from 'node:crypto';
import { FilterParser } from 'ldapts';
import { z } from 'zod';
import { KB, MINUTE_MS } from '../../base/units.js';
import { nameSchema } from '../../base/validation.js';
import { httpUrlSchema } from '../../outbound/request-schema.js';
import { SESSION_LIFETIME_MS } from '../sessions.js';
import { isDn } from './groups.js';

export const OIDC_PATH = '/api/session/oidc';
export const USERNAME = '{username}';
const MAX_MAPPINGS = 100;

const succeeds =
  (attempt: (text: string) => unknown) =>
  (text: string): boolean => {
    try {
      attempt(text);
      return true;
    } catch {
      return false;
    }
  };

/** Plain HTTP is only for this machine, which the operator must list in `outboundAllow` anyway. */
export const isProtected = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || (protocol === 'http:' && /^(127(\.\d+){3}|\[::1\]|localhost)$/.test(hostname));

const lineSchema = z
  .string()
  .trim()
  .min(1)
  .max(1024)
  .regex(/^\P{Cc}*$/u, 'must be one line');
const dnSchema = lineSchema.refine(isDn, 'must be a distinguished name, such as ou=People,dc=example,dc=com');
const secretSchema = z
  .string()
  .min(1)
  .max(4 * KB)
  .nullable()
  .describe('Never returned. Null removes it.');

const commonFields = {
  name: nameSchema.describe('Shown on the sign-in page.'),
  enabled: z.boolean(),
  mappings: z
    .array(z.strictObject({ group: lineSchema, role: nameSchema }))
    .min(1, 'must give at least one group a role')
    .max(MAX_MAPPINGS)
    .describe("The first that matches one of a user's groups gives the role. With none, the user is refused."),
  revocationMinutes: z
    .int()
    .min(5)
    .max(SESSION_LIFETIME_MS / MINUTE_MS)
    .describe('A session ends when the provider has not confirmed its user for this long.'),
  ca: z
    .string()
    .trim()
    .max(64 * KB)
    .refine((pem) => !pem.includes('PRIVATE KEY'), 'must not hold a private key')
    .refine(
      succeeds((pem) => new X509Certificate(pem)),
      'must be certificates in PEM form',
    )
    .nullable()
    .describe('The authorities to trust for this provider, in place of the usual ones.'),
};

const oidcFields = {
  issuer: httpUrlSchema
    // Given the document's own address, the library would not compare the issuer in it.
    .overwrite((url) => url.replace(/\/\.well-known\/openid-configuration\/?$/, ''))
    .refine((url) => !URL.canParse(url) || isProtected(new URL(url)), 'must begin with https://')
    .refine(
      (url) => !URL.canParse(url) || !/\/\.well-known\/|[?#]/.test(new URL(url).href),
      'must be the issuer alone',
    ),
  clientId: lineSchema,
  clientSecret: secretSchema,
  clientAuthentication: z.enum(['client_secret_basic', 'client_secret_post']),
  dashboardUrl: httpUrlSchema
    .overwrite((url) => (URL.canParse(url) ? new URL(url).origin : url))
    .describe('Where users open Sallyport. The redirect URI is made from it.'),
  scopes: lineSchema
    .nullable()
    .describe('Null for those of profile, email, groups and offline_access that are offered.'),
  groupsClaim: lineSchema.describe('A name, or a path with dots such as realm_access.roles.'),
};

const ldapFields = {
  url: lineSchema
    .regex(/^ldaps?:\/\/[^\s/?#@]+\/?$/i, 'must be ldaps://HOST, or ldap://HOST for StartTLS')
    .refine(URL.canParse, 'is not a URL'),
  bindDn: lineSchema.nullable().describe('The service account that searches. Null searches anonymously.'),
  bindPassword: secretSchema,
  baseDn: dnSchema.describe('Where users are.'),
  userFilter: lineSchema
    .refine((filter) => filter.includes(USERNAME), `must hold ${USERNAME}`)
    .refine(succeeds(FilterParser.parseString), 'must be an LDAP filter')
    .nullable()
    .describe('Null finds uid and sAMAccountName, and for a name with @ also userPrincipalName and mail.'),
  groupBaseDn: dnSchema.nullable().describe('Where groups are. Those below it can be mapped by name as well as by DN.'),
};

const commonInput = {
  ...commonFields,
  enabled: commonFields.enabled.default(true),
  revocationMinutes: commonFields.revocationMinutes.default(15),
  ca: commonFields.ca.default(null),
};

const oidcInputSchema = z.strictObject({
  type: z.literal('oidc'),
  ...commonInput,
  ...oidcFields,
  clientSecret: secretSchema.default(null),
  clientAuthentication: oidcFields.clientAuthentication.default('client_secret_basic'),
  scopes: oidcFields.scopes.default(null),
  groupsClaim: oidcFields.groupsClaim.default('groups'),
});

const ldapInputSchema = z.strictObject({
  type: z.literal('ldap'),
  ...commonInput,
  ...ldapFields,
  bindDn: ldapFields.bindDn.default(null),
  bindPassword: secretSchema.default(null),
  userFilter: ldapFields.userFilter.default(null),
  groupBaseDn: ldapFields.groupBaseDn.default(null),
});

function checkLdap(settings: z.infer<typeof ldapInputSchema>, context: z.RefinementCtx): void {
  const refuse = (path: (string | number)[], message: string): void =>
    context.addIssue({ code: 'custom', path, message });
  // A server takes a name without a password as an anonymous bind.
  if (settings.bindDn && !settings.bindPassword) refuse(['bindPassword'], 'is required with a bind DN');
  for (const [index, { group }] of settings.mappings.entries()) {
    // Whoever can make a group anywhere in the directory could otherwise give it that name.
    if (!settings.groupBaseDn && !isDn(group)) {
      refuse(['mappings', index, 'group'], 'must be the full DN of the group, unless a group base DN is set');
    }
  }
}

export const providerInputSchema = z.discriminatedUnion('type', [
  oidcInputSchema,
  ldapInputSchema.superRefine(checkLdap),
]);
export const providerChangesSchema = z.strictObject({ ...commonFields, ...oidcFields, ...ldapFields }).partial();

const addedFields = { id: z.string(), hasSecret: z.boolean(), createdAt: z.string() };
export const providerSchema = z
  .discriminatedUnion('type', [
    oidcInputSchema.omit({ clientSecret: true }).extend({
      ...addedFields,
      redirectUri: z.string().describe('To register at the provider.'),
    }),
    ldapInputSchema.omit({ bindPassword: true }).extend(addedFields),
  ])
  .meta({ id: 'IdentityProvider' });

export type ProviderInput = z.infer<typeof providerInputSchema>;
export type ProviderChanges = z.infer<typeof providerChangesSchema>;
export type ProviderView = z.infer<typeof providerSchema>;

/** With its secret, and with roles by id. */
export type Provider = ProviderInput & { readonly id: string; readonly accountId: string };
export type OidcProvider = Extract<Provider, { type: 'oidc' }>;
export type LdapProvider = Extract<Provider, { type: 'ldap' }>;

/** Each provider has its own, so that none can have another's code delivered to it (RFC 9700, mix-up). */
export const redirectUriOf = ({ dashboardUrl, id }: OidcProvider): string => `${dashboardUrl}${OIDC_PATH}/${id}`;

/** All that decides who receives the secret and the users' tokens. */
export const recipientOf = (settings: ProviderInput): string =>
  JSON.stringify([
    settings.ca,
    ...(settings.type === 'oidc' ? [settings.issuer, settings.clientId] : [settings.url, settings.bindDn]),
  ]);
