// One short connection to a directory, always under TLS and within the outbound address policy.
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { type ConnectionOptions, connect as connectTls } from 'node:tls';
import { Client, ResultCodeError } from 'ldapts';
import { SECOND_MS } from '../../base/units.js';
import type { OutboundClient } from '../../outbound/client.js';
import { PROVIDER_TIMEOUT_MS } from './identity.js';
import type { LdapProvider } from './settings.js';

export async function withDirectory<Result>(
  { url, ca }: LdapProvider,
  { policy, authorities }: OutboundClient,
  work: (client: Client) => Promise<Result>,
): Promise<Result> {
  const { protocol, hostname } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, '');
  policy.assertLiteralPermitted(host);
  const tls: ConnectionOptions = { host, servername: isIP(host) ? undefined : host, ca: ca ?? authorities };
  let socket: Socket | undefined;
  const open = (port: number): Socket => {
    // The library would connect again without StartTLS, and send the next password in the clear.
    if (socket) throw new Error('The directory closed the connection.');
    const address = { host, port, lookup: policy.lookup };
    socket = protocol === 'ldaps:' ? connectTls({ ...tls, ...address }) : connect(address);
    return socket;
  };
  const connection = protocol === 'ldaps:' ? 'createSecureConnection' : 'createConnection';
  const client = new Client({ url, [connection]: open });
  const visit = async (): Promise<Result> => {
    if (protocol === 'ldap:') {
      await client.startTLS(tls).catch((error: unknown) => {
        throw error instanceof ResultCodeError ? new Error('The directory does not offer StartTLS.') : error;
      });
    }
    return work(client);
  };
  const deadline = AbortSignal.timeout(PROVIDER_TIMEOUT_MS);
  const late = once(deadline, 'abort').then(() => {
    throw new Error(`The directory did not answer within ${PROVIDER_TIMEOUT_MS / SECOND_MS} seconds.`);
  });
  try {
    return await Promise.race([visit(), late]);
  } finally {
    client.unbind().catch(() => {});
    setImmediate(() => socket?.destroy());
  }
}
