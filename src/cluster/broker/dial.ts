// One attempt to reach one broker.
import { once } from 'node:events';
import { createConnection, isIP } from 'node:net';
import { AuthorizationError, connect, type NatsConnection } from '@nats-io/transport-node';
import { codeOf, messageOf } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import type { BrokerAccess } from './access.js';
import type { BrokerAddress } from './address.js';

const DIAL_TIMEOUT_MS = 10 * SECOND_MS;
const PING_INTERVAL_MS = 5 * SECOND_MS;
const MAX_PINGS_UNANSWERED = 3;
const TLS_ERROR_CODE = /CERT|SSL|TLS|SELF_SIGNED|UNABLE_TO_/;

/** The broker is there, and trying again with the same settings will not help. */
export class AccessError extends Error {}

/**
 * Reads the broker's greeting on a socket of our own. The client cannot be told to give up, and leaves its socket open
 * when a broker accepts and then says nothing.
 */
async function greetingOf({ host, port }: BrokerAddress, stop: AbortSignal): Promise<string> {
  const socket = createConnection({ host, port });
  const giveUp = (why: string) => (): void => void socket.destroy(new Error(why));
  socket.setTimeout(DIAL_TIMEOUT_MS, giveUp('it does not answer')).once('end', giveUp('it closed the connection'));
  socket.on('error', () => {});
  try {
    const greeting = String((await once(socket, 'data', { signal: stop }))[0]);
    if (!greeting.startsWith('INFO')) throw new Error('what listens there is not a NATS server');
    return greeting;
  } finally {
    socket.destroy();
  }
}

function explained(error: unknown, { authenticator, tls }: BrokerAccess, wantsCertificate: boolean): unknown {
  if (error instanceof AuthorizationError) {
    return new AccessError(authenticator ? 'it refused the credentials' : 'it asks for credentials');
  }
  const cause = (error as Error | undefined)?.cause ?? error;
  const code = codeOf(cause) ?? '';
  if (wantsCertificate && /ALERT|ECONNRESET|EPIPE/.test(code)) {
    return new AccessError(tls.cert ? 'it refused the client certificate' : 'it asks for a client certificate');
  }
  return TLS_ERROR_CODE.test(code) ? new AccessError(`TLS failed: ${messageOf(cause).trim()}`) : error;
}

/** The connection never reconnects by itself: whoever uses it starts afresh with the next one. */
export async function dial(
  address: BrokerAddress,
  access: BrokerAccess,
  name: string,
  stop: AbortSignal,
): Promise<NatsConnection> {
  const { host, port } = address;
  const greeting = await greetingOf(address, stop);
  const offersTls = /"tls_(required|available)":\s*true/.test(greeting);
  if (access.requiresTls && !offersTls) throw new AccessError('it does not offer TLS');
  // Without `host`, the certificate of a broker that is named by its address would be checked against "localhost".
  const tls = { ...access.tls, host, servername: isIP(host) ? '' : host };
  try {
    return await connect({
      servers: `${isIP(host) === 6 ? `[${host}]` : host}:${port}`,
      name,
      authenticator: access.authenticator,
      tls: offersTls ? tls : undefined,
      timeout: DIAL_TIMEOUT_MS,
      pingInterval: PING_INTERVAL_MS,
      maxPingOut: MAX_PINGS_UNANSWERED,
      reconnect: false,
      // The client's own resolver does not read /etc/hosts.
      resolve: false,
      ignoreClusterUpdates: true,
      noEcho: true,
      noAsyncTraces: true,
    });
  } catch (error) {
    throw explained(error, access, /"tls_verify":\s*true/.test(greeting));
  }
}
