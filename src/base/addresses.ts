import { BlockList, isIP } from 'node:net';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** An IPv4 caller of a dual-stack socket, in its usual form. */
export const plainAddress = (address: string): string => address.replace(/^::ffff:(?=\d+\.)/i, '');

function parseRange(range: string): { address: string; prefix: number } | undefined {
  const [address = '', prefix, ...rest] = range.split('/');
  const bits = isIP(address) === 6 ? 128 : 32;
  if (!isIP(address) || address.includes('%') || rest.length > 0) return undefined;
  if (prefix === undefined) return { address, prefix: bits };
  return /^\d{1,3}$/.test(prefix) && Number(prefix) <= bits ? { address, prefix: Number(prefix) } : undefined;
}

/** Whether `text` is an IP address or a CIDR range. */
export const isAddressRange = (text: string): boolean => parseRange(text) !== undefined;

/** A test for membership in any of the ranges. An IPv4 range also holds its addresses' IPv6-mapped forms. */
export function addressMatcher(ranges: readonly string[]): (address: string) => boolean {
  if (ranges.length === 0) return () => false;
  const list = new BlockList();
  for (const range of ranges) {
    const parsed = parseRange(range);
    if (!parsed) throw new Error(`${range} is not an IP address or a CIDR range.`);
    list.addSubnet(parsed.address, parsed.prefix, familyOf(parsed.address));
  }
  return (address) => {
    const bare = address.replace(/%.*/, '');
    return isIP(bare) !== 0 && list.check(bare, familyOf(bare));
  };
}

/** As a browser reads it, so that `0x8080808` is an IP address and no plain name. Undefined for what is no host. */
export function canonicalHost(host: string): string | undefined {
  const url = `http://${isIP(host) === 6 ? `[${host}]` : host}/`;
  if (/[\s/\\@?#*]|:\d*$/.test(isIP(host) ? '' : host) || !URL.canParse(url)) return undefined;
  return new URL(url).hostname.replace(/^\[|\]$/g, '');
}
