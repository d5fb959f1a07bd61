import { on } from 'node:events';
import { fstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { SCANNER_SETTINGS, SERVER_SETTINGS, type Settings } from '../app/settings.js';
import { messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { VERSION } from '../base/package.js';
import type { RunningServer } from '../server/server.js';
import { outlastStorageFaults } from '../store/storage-faults.js';
import { addSettingFlags, newCommand, settingsOf, stopSignal } from './command.js';

const V8_FLAGS = [
  // Left alone, V8 lets garbage grow to four times the live heap, and a long export or a busy hour looks like a leak.
  '--heap-growing-percent=50',
  // With a scan on every core, this thread would wait for its helpers to be given one.
  '--no-parallel-scavenge',
];
/**
 * Short pauses between turns of the event loop, in place of a long one when the space for new objects is full. Not
 * with workers: the hundreds of uploads that are then in flight would be copied in each pause.
 */
const COLLECT_OFTEN = '--minor-gc-task-trigger=15';

function banner(
  { url, clamd, icap, mqtt, firstLogin }: RunningServer,
  { adminKey, dataDir, dropFolder }: Settings,
): string {
  // A key that came from the environment is not repeated: this output often ends up in a log.
  const key = adminKey ? '$SALLYPORT_ADMIN_KEY' : (firstLogin?.apiKey ?? '$KEY');
  const lines = [`Sallyport ${VERSION} is listening on ${url}`, `Data directory: ${dataDir}`, ''];
  if (clamd.addresses.length > 0) lines.splice(1, 0, `clamd clients: ${clamd.addresses.join(' and ')}`);
  for (const address of icap.addresses) lines.splice(1, 0, `ICAP clients: icap://${address}/scan`);
  if (mqtt.url) lines.splice(1, 0, `MQTT devices: ${mqtt.url}`);
  if (dropFolder) lines.splice(-1, 0, `Drop folder: ${dropFolder}`);
  if (firstLogin) {
    lines.push('Shown only this once:');
    if (!adminKey) lines.push(`  Admin key:        ${firstLogin.apiKey}`);
    lines.push(`  Dashboard login:  ${firstLogin.email}`, `  Password:         ${firstLogin.password}`, '');
  } else if (!adminKey) {
    lines.push('The admin key was shown at the first start. `sallyport reset-key` makes a new one.', '');
  }
  return [...lines, 'Try it:', `  curl -H "Authorization: Bearer ${key}" -F file=@/bin/ls ${url}/api/scan`, ''].join(
    '\n',
  );
}

/** Under systemd the banner goes to the journal, which others read and which is often forwarded. */
function privateBannerPath(): string | undefined {
  const { JOURNAL_STREAM: journal, RUNTIME_DIRECTORY: folder } = process.env;
  if (!journal || !folder) return undefined;
  const { dev, ino } = fstatSync(process.stdout.fd);
  return journal === `${dev}:${ino}` ? join(folder, 'first-login') : undefined;
}

function printBanner(server: RunningServer, settings: Settings): void {
  const text = banner(server, settings);
  const path = server.firstLogin && privateBannerPath();
  if (path) writeFileSync(path, text, { mode: 0o600 });
  console.log(
    path
      ? `Sallyport ${VERSION} is listening on ${server.url}\nThe first key and login are in ${path}, until it stops.`
      : text,
  );
}

async function reloadOnEach(signals: AsyncIterable<unknown>, { listener }: RunningServer): Promise<void> {
  for await (const _signal of signals) listener.reloadCertificate();
}

/** After a clean stop SQLite needs a little room even to read, and a new directory needs more. */
function startWhenThereIsRoom(
  start: () => Promise<RunningServer>,
  stopped: Promise<string>,
  log: Logger,
): Promise<RunningServer> {
  let isStopped = false;
  let hasSaidSo = false;
  void stopped.then(() => {
    isStopped = true;
  });
  return outlastStorageFaults(start, (fault) => {
    if (fault !== 'full' || isStopped) return false;
    if (!hasSaidSo) log.error('the disk of the data directory is full; the server will start when there is room');
    hasSaidSo = true;
    return true;
  });
}

async function serve(command: Command): Promise<void> {
  const settings = settingsOf(command);
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  if (settings.nats.length === 0) setFlagsFromString(COLLECT_OFTEN);
  const stopped = stopSignal();
  // Without a listener the signal ends the process. One that comes during the start is acted on afterwards.
  const hangUps = on(process, 'SIGHUP');
  const { createLogger } = await import('../base/log.js');
  const { startServer } = await import('../server/server.js');
  const log = createLogger(settings.logLevel);
  // A server outlives whoever was reading its banner.
  process.stdout.removeAllListeners('error').on('error', () => {});
  const start = (): Promise<RunningServer> =>
    startServer({ settings, reread: () => settingsOf(command), clock: Date.now, log });
  const server = await startWhenThereIsRoom(start, stopped, log);
  printBanner(server, settings);
  void reloadOnEach(hangUps, server);
  if (settings.adminKey && !server.appliance.accounts.authenticate(settings.adminKey)) {
    log.warn('SALLYPORT_ADMIN_KEY is read only at the first start, and it is not a key of this data directory');
  }
  const { problem, fix } = server.appliance.pool.confinement;
  if (problem) log.warn({ fix }, problem);
  let isStopping = false;
  server.appliance.pool.ready().then(
    (engines) =>
      log.info({ engines: engines.filter(({ state }) => state === 'ready').map(({ name }) => name) }, 'engines loaded'),
    (error: unknown) => {
      if (!isStopping) log.error({ reason: messageOf(error) }, 'the scan host did not start');
    },
  );
  log.info({ signal: await stopped }, 'shutting down');
  isStopping = true;
  await server.stop();
}

export function serveCommand(): Command {
  const command = newCommand('serve', 'Serve the APIs and the dashboard');
  return addSettingFlags(command, { ...SERVER_SETTINGS, ...SCANNER_SETTINGS }).action(() => serve(command));
}
