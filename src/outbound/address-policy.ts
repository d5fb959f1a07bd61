// Which addresses the appliance may call. Private ranges are open, since on-prem receivers live there.
import { promises as dns, type LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { addressMatcher } from '../base/addresses.js';

const isLocal = addressMatcher([
  '127.0.0.0/8',
  '::1',
  // Connecting to an unspecified address reaches this machine.
  '0.0.0.0/8',
  '::/96',
  '169.254.0.0/16',
  'fe80::/10',
  // The same through NAT64, and the cloud metadata services that lie outside link-local space.
  '64:ff9b::7f00:0/104',
  '64:ff9b::a9fe:0/112',
  'fd00:ec2::254',
  '100.100.100.200',
]);

export type Resolver = (hostname: string) => Promise<readonly LookupAddress[]>;

export class AddressRefused extends Error {
  constructor(address: string) {
    super(`${address} is a loopback or link-local address; the operator can list it in SALLYPORT_OUTBOUND_ALLOW`);
    this.name = 'AddressRefused';
  }
}

export class AddressPolicy {
  readonly #isListed: (address: string) => boolean;
  readonly #resolver: Resolver;

  constructor(allowedRanges: readonly string[], resolver: Resolver = (name) => dns.lookup(name, { all: true })) {
    this.#isListed = addressMatcher(allowedRanges);
    this.#resolver = resolver;
  }

  permits(address: string): boolean {
    return !isLocal(address) || this.#isListed(address);
  }

  /** Sockets do not look up a literal address, so every caller of `lookup` needs this too. */
  assertLiteralPermitted(host: string): void {
    const address = host.replace(/^\[|\]$/g, '');
    if (isIP(address) && !this.permits(address)) throw new AddressRefused(address);
  }

  /** The permitted addresses of a name or literal. Connect to these and not to the name, which may have changed. */
  async resolve(host: string): Promise<[LookupAddress, ...LookupAddress[]]> {
    const address = host.replace(/^\[|\]$/g, '');
    const found = isIP(address) ? [{ address, family: isIP(address) }] : await this.#resolver(host);
    const [first, ...others] = found.filter((entry) => this.permits(entry.address));
    if (!first) throw new AddressRefused(found[0]?.address ?? host);
    return [first, ...others];
  }

  /** For a socket's `lookup` option, so that the address which is checked is the one connected to. */
  readonly lookup: LookupFunction = (hostname, options, callback) => {
    this.resolve(hostname).then(
      (found) => (options.all ? callback(null, found) : callback(null, found[0].address, found[0].family)),
      (error: NodeJS.ErrnoException) => callback(error, ''),
    );
  };
}
