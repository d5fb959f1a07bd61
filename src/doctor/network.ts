// The port and its certificate. Nothing here opens a connection.
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer } from 'node:net';
import { messageOf } from '../base/errors.js';
import { shellWord } from '../base/shell-word.js';
import { DAY_MS } from '../base/units.js';
import { type Certificate, lapseOf, readCertificate } from '../server/certificate.js';
import { isLoopback, listenFailure } from '../server/listener.js';
import { type Finding, failed, ok, problemsOr, type Site, warning } from './finding.js';

const RENEW_WITHIN_DAYS = 30;
const WORLD_BITS = 0o007;

export async function checkPort({ settings: { host, port }, server }: Site): Promise<Finding[]> {
  if (server) return [ok(`The running server listens on ${server.url}.`)];
  const probe = createServer((socket) => socket.destroy());
  try {
    await once(probe.listen(port, host), 'listening');
    probe.close();
    return [ok(port === 0 ? `A free port on ${host} is picked at the start.` : `Port ${port} on ${host} is free.`)];
  } catch (error) {
    return [failed(messageOf(listenFailure(error, host, port)), 'Stop what holds the port, or change the setting.')];
  }
}

function checkPlainHttp({ settings, server }: Site): Finding {
  const { host } = server ?? settings;
  if (isLoopback(host)) return ok('None, and plain HTTP stays on this machine.');
  return warning(
    `Plain HTTP on ${host} carries keys and content across the network unencrypted.`,
    'Set tlsCert and tlsKey, or let only a TLS proxy reach the port.',
  );
}

export function checkCertificate(site: Site, now = Date.now()): Finding[] {
  const { settings, server } = site;
  // The server's flags are not ours, so its own word comes first.
  const files = server?.tls ?? settings;
  let certificate: Certificate | undefined;
  try {
    certificate = readCertificate(files);
  } catch (error) {
    return [failed(messageOf(error), 'Name a PEM chain, with your own certificate first, and its unencrypted key.')];
  }
  if (!certificate) return [checkPlainHttp(site)];
  const reload = server ? `Then run: kill -HUP ${server.pid}` : '';
  const lapse = lapseOf(certificate, now);
  const until = new Date(certificate.validTo).toISOString();
  const keyPath = files.tlsKey as string;
  return problemsOr(
    [
      lapse !== undefined && failed(lapse, `Renew it, or set this machine's clock. ${reload}`.trim()),
      !lapse &&
        certificate.validTo - now < RENEW_WITHIN_DAYS * DAY_MS &&
        warning(`The certificate expires at ${until}.`, `Renew it. ${reload}`.trim()),
      server &&
        server.tls?.fingerprint !== certificate.leaf.fingerprint256 &&
        warning(
          `The running server does not use the certificate in ${files.tlsCert}.`,
          server.tls ? `kill -HUP ${server.pid}` : 'Restart the server.',
        ),
      (statSync(keyPath).mode & WORLD_BITS) !== 0 &&
        warning(`Every user has rights to ${keyPath}.`, `chmod o-rwx ${shellWord(keyPath)}`),
    ],
    `It matches its key, and is valid until ${until}.`,
  );
}
