import type { Socket } from 'node:net';
import type { Settings } from '../app/settings.js';
import { plainAddress } from '../base/addresses.js';
import { TrustedProxies } from './forwarded.js';

/** Counts each socket that it is given until that closes, and says whether its address is within the limit. */
export function addressLimit({ maxConnectionsPerAddress, trustedProxies }: Settings): (socket: Socket) => boolean {
  if (maxConnectionsPerAddress === 0) return () => true;
  const proxies = new TrustedProxies(trustedProxies);
  const openFrom = new Map<string, number>();
  const count = (address: string, change: number): number => {
    const open = (openFrom.get(address) ?? 0) + change;
    if (open === 0) openFrom.delete(address);
    else openFrom.set(address, open);
    return open;
  };
  return (socket) => {
    const address = plainAddress(socket.remoteAddress ?? '');
    if (proxies.includes(address)) return true;
    socket.once('close', () => count(address, -1));
    return count(address, 1) <= maxConnectionsPerAddress;
  };
}
