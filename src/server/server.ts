// Starts and stops the listeners.

import type { RequestListener } from 'node:http';
import type { FirstLogin } from '../accounts/accounts.js';
import { type Appliance, type Dependencies, openAppliance } from '../app/appliance.js';
import { runConsoleCommand } from '../app/console-commands.js';
import { listenForCommands } from '../app/control.js';
import { createApp } from './app.js';
import { readCertificate } from './certificate.js';
import { ClamdListener } from './clamd/listener.js';
import { IcapListener } from './icap/listener.js';
import { Listener } from './listener.js';
import { MqttListener } from './mqtt/listener.js';
import { statusOf } from './status.js';

export interface RunningServer {
  readonly url: string;
  readonly listener: Listener;
  readonly clamd: ClamdListener;
  readonly icap: IcapListener;
  readonly mqtt: MqttListener;
  readonly appliance: Appliance;
  /** Set when this start created the operator. */
  readonly firstLogin: FirstLogin | undefined;
  /** Lets open requests finish, then closes the data directory. */
  stop(): Promise<void>;
}

export async function startServer(dependencies: Dependencies): Promise<RunningServer> {
  const { settings } = dependencies;
  const certificate = readCertificate(settings);
  const appliance = await openAppliance(dependencies);
  const listener = new Listener(appliance, certificate);
  const { server } = listener;
  const clamd = new ClamdListener(appliance);
  const icap = new IcapListener(appliance);
  const mqtt = new MqttListener(appliance, listener);
  let stopCommands: (() => void) | undefined;
  const stop = async (): Promise<void> => {
    stopCommands?.();
    appliance.messaging.inboxes.endWaits();
    appliance.workflows.scheduler.endWaits();
    await Promise.all([listener.stop(), clamd.stop(), icap.stop(), mqtt.stop()]);
    await appliance.close();
  };
  try {
    // The port is bound before the first key is made: that key is shown once, and a start that fails must not spend it.
    const early: Parameters<RequestListener>[] = [];
    const hold: RequestListener = (request, response) => early.push([request, response]);
    server.on('request', hold);
    const url = await listener.listen();
    await clamd.bind();
    await icap.bind();
    await appliance.dropFolder?.open();
    stopCommands = await listenForCommands(settings.dataDir, (command, input) =>
      command === 'status'
        ? Promise.resolve(statusOf(appliance, url, listener.certificate))
        : runConsoleCommand(appliance, command, input),
    );
    await mqtt.listen();
    appliance.resume();
    const firstLogin = await appliance.accounts.bootstrap(settings.adminKey);
    const app = createApp(appliance, listener.classes);
    server.off('request', hold).on('request', app);
    for (const [request, response] of early) app(request, response);
    clamd.serve();
    icap.serve();
    appliance.dropFolder?.start();
    return { url, listener, clamd, icap, mqtt, appliance, firstLogin, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
