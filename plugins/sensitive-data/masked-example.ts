import type { SensitiveMatch } from './sensitive-values.js';

const MASK = '********';
/** Only a vendor's public prefix, such as `ghp_` or `AKIA`, is shown of a credential. */
const PUBLIC_PREFIX = /^(?:[a-z]{2,8}[_-]|A[KS]IA|AIza|SG\.|eyJ)/;
const WITHOUT_PREFIX = new Set([
  'password',
  'login-password',
  'link-token',
  'generic-secret',
  'connection-string',
  'authorization-header',
  'aws-secret-key',
]);

/** Enough of `value` for its owner to know which one is meant, and too little to use it. */
export function maskedExample(value: string, { type, kind }: SensitiveMatch): string {
  if (type === 'email') return `${value.charAt(0)}***@***${value.slice(value.lastIndexOf('.'))}`;
  if (kind === 'personal') return MASK;
  if (kind === 'credential') return (WITHOUT_PREFIX.has(type) ? '' : (PUBLIC_PREFIX.exec(value)?.[0] ?? '')) + MASK;
  return MASK + value.replace(/\W/g, '').slice(kind === 'financial' ? -4 : -2);
}
