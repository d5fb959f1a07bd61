// Who is calling, and at which address of ours. Only a trusted proxy can say that it is not what the connection shows.
import type { IncomingMessage } from 'node:http';
import { isIP, SocketAddress } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { addressMatcher, plainAddress } from '../base/addresses.js';

/** What the caller's browser shows in its address bar. */
export interface Site {
  readonly isSecure: boolean;
  readonly host: string | undefined;
}

const peerOf = ({ socket }: IncomingMessage): string => plainAddress(socket.remoteAddress ?? '');

/** In the form that a socket reports, so that one caller has one spelling. Some proxies add the port. */
function addressIn(entry: string): string | undefined {
  const address = /^\[(.+)\](?::\d+)?$/.exec(entry)?.[1] ?? /^([\d.]+):\d+$/.exec(entry)?.[1] ?? entry;
  const version = isIP(address);
  if (version !== 6) return version === 4 ? address : undefined;
  return plainAddress(new SocketAddress({ address: address.replace(/%.*/, ''), family: 'ipv6' }).address);
}

export class TrustedProxies {
  readonly includes: (address: string) => boolean;

  constructor(ranges: readonly string[]) {
    this.includes = addressMatcher(ranges);
  }

  /** Each proxy appends its peer, so the list is believed from its end, up to the first address that is no proxy. */
  callerOf(request: IncomingMessage): string {
    let caller = peerOf(request);
    const hops = (request.headers['x-forwarded-for'] as string | undefined)?.split(',');
    while (hops?.length && this.includes(caller)) {
      const previous = addressIn((hops.pop() as string).trim());
      if (!previous) break;
      caller = previous;
    }
    return caller;
  }

  siteOf(request: IncomingMessage): Site {
    const { headers, socket } = request;
    const isProxied = this.includes(peerOf(request));
    // In a list, the first entry is from the proxy that the browser spoke to.
    const forwarded = (name: string): string | undefined =>
      isProxied ? (headers[name] as string | undefined)?.split(',')[0]?.trim().toLowerCase() || undefined : undefined;
    const protocol = forwarded('x-forwarded-proto');
    return {
      isSecure: protocol ? protocol === 'https' : (socket as TLSSocket).encrypted === true,
      host: forwarded('x-forwarded-host') ?? headers.host,
    };
  }
}
