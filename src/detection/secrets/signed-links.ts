// A signed link opens one file, and is made to be handed on. The key that signed it is not in it.
import { matchesOf } from '../text/matches.js';
import type { SecretMatch } from './secret-match.js';

const ADDRESS = /https:\\?\/\\?\/[^\s"'<>()]+/g;
/** JSON may escape the ampersand, and so does HTML. */
const PARAMETER = /(?:[?&;]|\\u0026)([\w-]{1,32})=$/;
const PARAMETER_CHARS = 40;
const FILE = /^[^?]*\.(?:png|jpe?g|gif|webp|avif|svg|mp[34]|webm|m3u8|wav|pdf|docx|xlsx|pptx|csv|zip)\?/i;
const SIGNATURE_TYPES = new Set(['aws-access-key', 'generic-secret', 'jwt']);

/** The names of the parameters that make up the address's signature, if it has one. */
function signatureOf(address: string): RegExp | undefined {
  if (/X-(?:Amz|Goog)-Signature=/i.test(address)) return /^X-(?:Amz|Goog)-(?:Credential|Security-Token|Signature)$/i;
  if (/Signature=/.test(address) && /Expires=/.test(address)) return /^(?:AWSAccessKeyId|x-amz-security-token)$/i;
  // Azure signs for a whole container or account too, and for writing.
  if (/sv=\d{4}-/.test(address))
    return /sr=b(?![a-z])/.test(address) && /sp=r(?![a-z])/.test(address) ? /^sig$/ : undefined;
  return FILE.test(address) || /(?:exp|expires)=\d{10}/i.test(address)
    ? /^(?:token|sig|jwt|circle-token)$/i
    : undefined;
}

/** Gives the parts of a link's signature the type `link-token`. `found` is in order. */
export function markSignedLinks(text: string, found: SecretMatch[]): SecretMatch[] {
  if (!found.some(({ type }) => SIGNATURE_TYPES.has(type))) return found;
  let next = 0;
  for (const { 0: address, index } of matchesOf(ADDRESS, text)) {
    const signature = signatureOf(address);
    for (let match = found[next]; match && match.start < index + address.length; match = found[++next]) {
      if (!signature || match.start < index || !SIGNATURE_TYPES.has(match.type)) continue;
      const name = PARAMETER.exec(text.slice(Math.max(index, match.start - PARAMETER_CHARS), match.start))?.[1] ?? '';
      if (signature.test(name)) found[next] = { ...match, type: 'link-token', label: 'Token in a link' };
    }
  }
  return found;
}
