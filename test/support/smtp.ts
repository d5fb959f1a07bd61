import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { SMTPServer, type SMTPServerOptions } from 'smtp-server';
import { eventually } from './client.js';
import { atEnd } from './temporary.js';

export const MAIL_LOGIN = { username: 'postmaster', password: 'correct horse battery' };

/** A real SMTP server on loopback. It wants `MAIL_LOGIN`, and refuses mail for nobody@. */
export async function mailServer(options: SMTPServerOptions = {}) {
  const mails: { from: string; to: string[]; isSecure: boolean; source: string }[] = [];
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disabledCommands: options.cert ? [] : ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth: ({ username, password }, _session, done) =>
      username === MAIL_LOGIN.username && password === MAIL_LOGIN.password
        ? done(null, { user: username })
        : done(new Error(`Wrong password ${password}`)),
    onRcptTo: ({ address }, _session, done) =>
      done(address.startsWith('nobody@') ? new Error('No such user') : undefined),
    onData: async (stream, { envelope, secure }, done) => {
      const from = envelope.mailFrom ? envelope.mailFrom.address : '';
      mails.push({
        from,
        to: envelope.rcptTo.map(({ address }) => address),
        isSecure: secure,
        source: await text(stream),
      });
      done();
    },
    ...options,
  });
  server.on('error', () => {});
  const listener = server.listen(0, '127.0.0.1');
  await once(listener, 'listening');
  atEnd(() => new Promise<void>((resolve) => server.close(resolve)));
  const config = {
    host: '127.0.0.1',
    port: (listener.address() as AddressInfo).port,
    security: 'none',
    from: 'sallyport@site.test',
  };
  return { config, mails, nth: (index: number) => eventually(() => mails[index]) };
}
