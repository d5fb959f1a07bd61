import type { Command } from 'commander';
import {
  BROKER_SETTINGS,
  GRANT_SETTINGS,
  SCANNER_SETTINGS,
  SERVER_SETTINGS,
  WORKER_SETTINGS,
} from '../app/settings.js';
import { VERSION } from '../base/package.js';
import { addSettingFlags, newCommand, settingsOf, stopSignal } from './command.js';

async function work(command: Command): Promise<void> {
  const settings = settingsOf(command);
  const stopped = stopSignal();
  const { createLogger } = await import('../base/log.js');
  const { wireWorker } = await import('../app/wire-worker.js');
  const { confinementOf } = await import('../app/confinement.js');
  const { confinementStatus } = await import('../base/processes/confinement.js');
  const log = createLogger(settings.logLevel);
  const { name, worker, unlock } = wireWorker(settings, () => settingsOf(command), log);
  log.info({ worker: name, version: VERSION, threads: settings.threads }, 'starting a worker');
  const { problem, fix } = confinementStatus(confinementOf(settings));
  if (problem) log.warn({ fix }, problem);
  void stopped.then((signal) => {
    log.info({ signal }, 'shutting down');
    return worker.stop(settings.shutdownTimeoutMs);
  });
  await worker.run().finally(unlock);
}

/** Budgets and engine settings have no flags here: they are the server's. */
export function workerCommand(): Command {
  const { threads, plugins, hostMemoryMb, loadTimeoutMs } = SCANNER_SETTINGS;
  const { shutdownTimeoutMs, logLevel } = SERVER_SETTINGS;
  const own = { threads, plugins, hostMemoryMb, loadTimeoutMs, shutdownTimeoutMs, logLevel };
  const command = newCommand('worker', "Scan a server's files on this machine, through a NATS broker");
  return addSettingFlags(command, { ...BROKER_SETTINGS, ...WORKER_SETTINGS, ...own, ...GRANT_SETTINGS }).action(() =>
    work(command),
  );
}
