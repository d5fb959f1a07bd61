import { isIP } from 'node:net';
import { addressMatcher, canonicalHost, isAddressRange } from '../base/addresses.js';
import type { ScanRequest } from './request.js';

const isPrivateAddress = addressMatcher([
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '::1',
  'fc00::/7',
  'fe80::/10',
]);
/** A plain name, or one under a suffix that the public DNS does not have. `ai.` is a top-level domain. */
const PRIVATE_NAME = /^[^.]+$|\.(?:internal|intranet|private|local|localhost|localdomain|lan|corp|home|home\.arpa)\.?$/;

/** Whether `host`, a name or an IP address without a port, is private or among the profile's `trustedHosts`. */
export function isTrustedHost(host: string, { trustedHosts = [] }: Pick<ScanRequest, 'trustedHosts'>): boolean {
  const name = canonicalHost(host);
  if (name === undefined) return false;
  if (isIP(name)) return isPrivateAddress(name) || addressMatcher(trustedHosts.filter(isAddressRange))(name);
  const dotted = `.${name.replace(/\.$/, '')}`;
  return PRIVATE_NAME.test(name) || trustedHosts.some((trusted) => dotted.endsWith(`.${trusted}`));
}
