import { isIPv4, isIPv6 } from 'node:net';

export interface Network {
  /** Four or sixteen bytes. */
  readonly address: Buffer;
  readonly prefix: number;
}

function ipv6Bytes(text: string): Buffer {
  // The URL parser spells a trailing dotted quad in hex.
  const [before = [], after = []] = new URL(`http://[${text}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((half) => (half ? half.split(':') : []));
  const groups = [...before, ...Array<string>(8 - before.length - after.length).fill('0'), ...after];
  return Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex');
}

export function parseAddress(text: string): Buffer | undefined {
  if (isIPv4(text)) return Buffer.from(text.split('.').map(Number));
  return isIPv6(text) && !text.includes('%') ? ipv6Bytes(text) : undefined;
}

/** An address, alone or with a port, or a CIDR range. */
export function parseNetwork(text: string): Network | undefined {
  const [, bare = text, length] =
    /^([\d.]+):\d+$/.exec(text) ?? /^\[(.+)\](?::\d+)?$/.exec(text) ?? /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  const address = parseAddress(bare);
  if (!address) return undefined;
  const prefix = length === undefined ? address.length * 8 : Number(length);
  return prefix <= address.length * 8 ? { address, prefix } : undefined;
}

/** The address with its host bits cleared, then the prefix length. */
export function networkKey({ address, prefix }: Network, key = Buffer.allocUnsafe(address.length + 1)): Buffer {
  for (let at = 0; at < address.length; at++) {
    const keptBits = Math.min(8, Math.max(0, prefix - at * 8));
    key[at] = (address[at] as number) & (0xff00 >> keptBits);
  }
  key[address.length] = prefix;
  return key;
}

const WHOLE_PRIVATE_RANGES = new Set(['10.0/8', '100.64/10', '172.16/12', '192.168/16', '169.254/16']);
const MIN_PREFIX = 8;

/** Firewall lists carry loopback, multicast and whole private ranges, which ordinary files mention all the time. */
export function isEverydayNetwork({ address, prefix }: Network): boolean {
  const [first = 0, second] = address;
  if (prefix < MIN_PREFIX || first === 0) return true;
  if (address.length === 16) return first >= 0xfe;
  return first === 127 || first >= 224 || WHOLE_PRIVATE_RANGES.has(`${first}.${second}/${prefix}`);
}
