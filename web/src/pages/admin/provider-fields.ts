import type { FieldSpec } from '../../ui/forms/field-spec';
import { listOf } from '../../ui/forms/groups';

export const PROVIDER_TYPES = { oidc: 'OpenID Connect', ldap: 'LDAP or Active Directory' };

export const PROVIDER_TYPE_FIELD: FieldSpec = {
  name: 'type',
  label: 'Type',
  required: true,
  choices: Object.entries(PROVIDER_TYPES).map(([value, label]) => ({ value, label })),
};

const SECRET = {
  kind: 'password',
  hint: 'Empty keeps a saved one, unless the address or the account changes.',
} as const;

const OIDC_FIELDS: FieldSpec[] = [
  { name: 'issuer', label: 'Issuer', required: true, placeholder: 'https://login.example.com/realms/staff' },
  { name: 'clientId', label: 'Client ID', required: true },
  { name: 'clientSecret', label: 'Client secret', ...SECRET },
  {
    name: 'clientAuthentication',
    label: 'Client authentication',
    required: true,
    choices: ['client_secret_basic', 'client_secret_post'],
  },
  {
    name: 'dashboardUrl',
    label: 'Address of this dashboard',
    required: true,
    hint: 'As users type it. Once saved, the list shows the redirect URI to register.',
  },
  { name: 'groupsClaim', label: 'Groups claim', required: true, hint: 'Such as groups, roles or realm_access.roles.' },
  {
    name: 'scopes',
    label: 'Scopes',
    blank: null,
    hint: 'Empty asks for profile, email, groups and offline_access, if offered.',
  },
];

const LDAP_FIELDS: FieldSpec[] = [
  {
    name: 'url',
    label: 'URL',
    required: true,
    placeholder: 'ldaps://dc1.example.com',
    hint: 'With ldap://, StartTLS is used.',
  },
  {
    name: 'bindDn',
    label: 'Bind DN',
    blank: null,
    hint: 'A service account that may search. Empty searches anonymously.',
  },
  { name: 'bindPassword', label: 'Bind password', ...SECRET },
  { name: 'baseDn', label: 'User base DN', required: true, placeholder: 'ou=People,dc=example,dc=com' },
  {
    name: 'groupBaseDn',
    label: 'Group base DN',
    blank: null,
    hint: 'Groups below it can be given by name. Others need their full DN.',
  },
  {
    name: 'userFilter',
    label: 'User filter',
    blank: null,
    hint: 'Such as (uid={username}). Empty suits Active Directory and OpenLDAP.',
  },
];

const onlyFor = (type: string, fields: FieldSpec[]): FieldSpec[] =>
  fields.map((field) => ({ ...field, shownIf: (values) => values.type === type }));

export const providerFields = (role: FieldSpec): FieldSpec[] => [
  { name: 'name', label: 'Name', required: true, hint: 'Shown on the sign-in page.' },
  ...onlyFor('oidc', OIDC_FIELDS),
  ...onlyFor('ldap', LDAP_FIELDS),
  {
    name: 'mappings',
    label: 'Roles by group',
    hint: 'The first group that a user is in gives the role. A user in none of them is refused.',
    ...listOf('group', [{ name: 'group', label: 'Group', required: true }, role]),
  },
  {
    name: 'ca',
    label: 'Certificate authority',
    kind: 'code',
    rows: 3,
    blank: null,
    hint: "In PEM form, if the provider's certificate is from your own authority.",
  },
  {
    name: 'revocationMinutes',
    label: 'Minutes until a removed user is out',
    kind: 'number',
    required: true,
    hint: 'Also how long sessions last when the provider is down, or gives no refresh token.',
  },
  { name: 'enabled', label: 'Offer it on the sign-in page', kind: 'checkbox' },
];
