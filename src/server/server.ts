// Starts and stops everything that listens.
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { FirstLogin } from '../accounts/accounts.js';
import { type Appliance, openAppliance, type Surroundings } from '../app/appliance.js';
import { runConsoleCommand } from '../app/console-commands.js';
import { listenForCommands } from '../app/control.js';
import type { Settings } from '../app/settings.js';
import { codeOf, conflict } from '../base/errors.js';
import { HOUR_MS, MINUTE_MS } from '../base/units.js';
import { createApp } from './app.js';

const IDLE_CHECK_INTERVAL_MS = 50;

export interface RunningServer {
  readonly url: string;
  readonly appliance: Appliance;
  /** Set when this start created the operator. */
  readonly firstLogin: FirstLogin | undefined;
  /** Lets open requests finish, then closes the data directory. */
  stop(): Promise<void>;
}

async function listen(server: Server, { host, port }: Settings): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw codeOf(error) === 'EADDRINUSE'
      ? conflict(`Port ${port} on ${host} is in use. Choose another with --port.`)
      : error;
  }
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(server.address() as AddressInfo).port}`;
}

async function stopListening(server: Server, timeoutMs: number): Promise<void> {
  // A kept-alive connection becomes idle only when its request ends, so one sweep is not enough.
  const sweep = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_INTERVAL_MS);
  server.prependListener('request', (_request, response) => response.setHeader('Connection', 'close'));
  const deadline = setTimeout(() => server.closeAllConnections(), timeoutMs);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(deadline);
}

export async function startServer(surroundings: Surroundings): Promise<RunningServer> {
  const { settings } = surroundings;
  const appliance = await openAppliance(surroundings);
  // The keep-alive time is longer than proxies' usual minute, so that we never close a connection as they reuse it.
  const server = createServer({ requestTimeout: HOUR_MS, headersTimeout: MINUTE_MS, keepAliveTimeout: 65_000 });
  let stopCommands: (() => void) | undefined;
  const stop = async (): Promise<void> => {
    stopCommands?.();
    appliance.messaging.inboxes.endWaits();
    appliance.workflows.scheduler.endWaits();
    await stopListening(server, settings.shutdownTimeoutMs);
    await appliance.close();
  };
  try {
    // The port is bound before the first key is made: that key is shown once, and a start that fails must not spend it.
    const early: Parameters<RequestListener>[] = [];
    const hold: RequestListener = (request, response) => early.push([request, response]);
    server.on('request', hold);
    const url = await listen(server, settings);
    stopCommands = await listenForCommands(settings.dataDir, (command, input) =>
      runConsoleCommand(appliance, command, input),
    );
    await appliance.resume();
    const firstLogin = await appliance.accounts.bootstrap(settings.adminKey);
    const app: RequestListener = createApp(appliance);
    server.off('request', hold).on('request', app);
    for (const [request, response] of early) app(request, response);
    return { url, appliance, firstLogin, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
