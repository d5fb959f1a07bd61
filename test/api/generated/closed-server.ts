import { vi } from 'vitest';
import { AddressPolicy, AddressRefused } from '../../../src/outbound/address-policy.js';
import { testServer } from '../../support/server.js';

/** A server that looks up no name and calls no address, whatever its webhooks and workflows are told to do. */
export async function closedServer() {
  vi.spyOn(AddressPolicy.prototype, 'permits').mockReturnValue(false);
  vi.spyOn(AddressPolicy.prototype, 'resolve').mockImplementation((host) => Promise.reject(new AddressRefused(host)));
  const server = await testServer({ engines: ['signatures'], settings: { trustedProxies: ['127.0.0.1'] } });
  // Long polls and `wait=true` runs then answer at once.
  server.appliance.messaging.inboxes.endWaits();
  return server;
}
