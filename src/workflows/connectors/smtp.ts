import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import type { SendMailOptions } from 'nodemailer';
import { messageOf } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import { CONNECT_TIMEOUT_MS, type OutboundClient } from '../../outbound/client.js';
import { CONNECTOR_READ_TIMEOUT_MS } from '../limits.js';
import { RefusedAnswer } from '../outcomes.js';
import type { OpenConnection } from '../resources/connections.js';

const DEFAULT_PORTS = { starttls: 587, tls: 465, none: 25 };

export interface SentMail {
  readonly messageId: string;
  readonly accepted: readonly unknown[];
  readonly rejected: readonly unknown[];
}

/** We make the socket, so that the address policy applies and a stopped step closes it. */
async function openSocket(
  { policy }: OutboundClient,
  host: string,
  port: number,
  signal: AbortSignal,
): Promise<Socket> {
  policy.assertLiteralPermitted(host);
  const socket = connect({ host, port, lookup: policy.lookup, signal });
  const giveUp = (): void =>
    void socket.destroy(new Error(`no connection within ${CONNECT_TIMEOUT_MS / SECOND_MS} seconds`));
  const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
  try {
    await once(socket, 'connect');
    // The mailer hears of errors through its own listeners, but it takes those off for TLS.
    return socket.on('error', () => {});
  } finally {
    clearTimeout(timer);
  }
}

export async function sendMail(
  outbound: OutboundClient,
  { config, credentials }: OpenConnection<'smtp'>,
  mail: SendMailOptions,
  signal: AbortSignal,
): Promise<SentMail> {
  const { host, security = 'starttls', port = DEFAULT_PORTS[security] } = config;
  const { createTransport } = await import('nodemailer');
  let socket: Socket | undefined;
  try {
    socket = await openSocket(outbound, host, port, signal);
    const transport = createTransport({
      connection: socket,
      host,
      port,
      secure: security === 'tls',
      requireTLS: security === 'starttls',
      ignoreTLS: security === 'none',
      tls: { ca: outbound.authorities, servername: isIP(host) ? undefined : host },
      auth: credentials.username ? { user: credentials.username, pass: credentials.password } : undefined,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: CONNECTOR_READ_TIMEOUT_MS,
      disableFileAccess: true,
      disableUrlAccess: true,
    });
    const { messageId, accepted, rejected } = await transport.sendMail({ ...mail, from: mail.from ?? config.from });
    return { messageId, accepted, rejected };
  } catch (error) {
    socket?.destroy();
    const { responseCode = 0, code } = error as { responseCode?: number; code?: string };
    const message = `The mail was not sent: ${messageOf(error)}`;
    throw responseCode >= 500 ? new RefusedAnswer(message, code === 'EAUTH' ? 401 : 400) : new Error(message);
  }
}
