// The ports, the certificate and the workers. Nothing here opens a connection.
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer } from 'node:net';
import { messageOf } from '../base/errors.js';
import { shellWord } from '../base/shell-word.js';
import { DAY_MS } from '../base/units.js';
import { type Certificate, lapseOf, readCertificate } from '../server/certificate.js';
import { isLoopback, listenFailure } from '../server/listener.js';
import { type Finding, failed, ok, problemsOr, type Site, skipped, warning } from './finding.js';

const RENEW_WITHIN_DAYS = 30;
const WORLD_BITS = 0o007;

async function tryPort(host: string, port: number, flagPrefix: string): Promise<Finding> {
  const probe = createServer((socket) => socket.destroy());
  try {
    await once(probe.listen(port, host), 'listening');
    probe.close();
    return ok(port === 0 ? `A free port on ${host} is picked at the start.` : `Port ${port} on ${host} is free.`);
  } catch (error) {
    const problem = messageOf(listenFailure(error, host, port, flagPrefix));
    return failed(problem, 'Stop what holds the port, or change the setting.');
  }
}

export async function checkPorts({ settings, server }: Site): Promise<Finding[]> {
  if (server) return [ok(`The running server listens on ${server.url}.`)];
  const { host, port, clamdHost, clamdPort, icapHost, icapPort } = settings;
  const findings = [await tryPort(host, port, '--')];
  if (clamdPort !== undefined) findings.push(await tryPort(clamdHost, clamdPort, '--clamd-'));
  if (icapPort !== undefined) findings.push(await tryPort(icapHost, icapPort, '--icap-'));
  if (settings.mqttPort !== undefined) {
    findings.push(await tryPort(settings.mqttHost ?? host, settings.mqttPort, '--mqtt-'));
  }
  return findings;
}

/** As the running server sees them. */
export function checkWorkers({ settings, server }: Site): Finding[] {
  const { broker, workers = [] } = server?.cluster ?? {};
  if (!broker) return [skipped(server || settings.nats.length === 0 ? 'There is no broker.' : 'No server is running.')];
  if (!broker.connected) {
    const message = `The broker is out of reach, so the server scans alone: ${broker.reason ?? 'it is still connecting'}`;
    return [warning(message, 'Start the broker, or correct the nats settings: see docs/cluster.md.')];
  }
  const ready = workers.filter(({ state }) => state === 'ready').length;
  return problemsOr(
    [
      ready === 0 && warning('No worker is ready, so the server scans alone.', 'Start one with `sallyport worker`.'),
      ...workers.map(({ name, state, reason }) =>
        state === 'lost'
          ? warning(`${name} takes no scans: it has gone silent.`, 'Start it again, or check its way to the broker.')
          : reason !== undefined && warning(`${name} takes no scans: ${reason}`, 'Read its log.'),
      ),
    ],
    `${ready} of ${workers.length} are ready.`,
  );
}

function checkPlainHttp({ settings, server }: Site): Finding {
  const { host } = server ?? settings;
  const { mqttPort, mqttHost = host } = settings;
  if (isLoopback(host) && mqttPort !== undefined && !isLoopback(mqttHost)) {
    return warning(`Plain MQTT on ${mqttHost} carries keys across the network unencrypted.`, 'Set tlsCert and tlsKey.');
  }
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
