import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pino } from 'pino';
import { loadSettings } from '../../src/app/settings.js';
import { builtPath } from '../../src/base/package.js';
import { builtInSources } from '../../src/engines/sources.js';
import { startServer } from '../../src/server/server.js';
import { Client, eventually } from './client.js';
import { atEnd, grantedFolders, temporaryFolder } from './temporary.js';

export const ADMIN_KEY = 'admin-key-for-tests';

export interface ServerOptions {
  dataDir?: string;
  /** The built-in engines to run. The default is the few that load quickly and find EICAR in an archive. */
  engines?: string[] | 'all';
  /** Settings by name, as in the config file. */
  settings?: Record<string, unknown>;
  /** How far ahead the clock of `testServer` starts. */
  startsLaterMs?: number;
}

export function enginesOtherThan(
  engines: ServerOptions['engines'] = ['signatures', 'clamav', 'threat-feeds', 'archives'],
) {
  if (engines === 'all') return [];
  return builtInSources()
    .map(({ label }) => label)
    .filter((name) => !engines.includes(name));
}

function settingsFor({ engines, settings }: ServerOptions) {
  return {
    port: 0,
    threads: 1,
    reservedThreads: 0,
    adminKey: ADMIN_KEY,
    disabledEngines: enginesOtherThan(engines),
    ...(grantedFolders.length > 0 && { grantWrite: grantedFolders }),
    ...settings,
  };
}

/** A real server in this process, whose clock can be moved forward. Engines load with the first scan. */
export async function testServer(options: ServerOptions = {}) {
  const dataDir = options.dataDir ?? temporaryFolder();
  const reread = () => loadSettings({ dataDir, ...settingsFor(options) }, {});
  const logs: string[] = [];
  const log = pino({ level: 'debug' }, { write: (line) => void logs.push(line) });
  let skippedMs = options.startsLaterMs ?? 0;
  const server = await startServer({ settings: reread(), reread, clock: () => Date.now() + skippedMs, log });
  let stopping: Promise<void> | undefined;
  const stop = () => {
    stopping ??= server.stop();
    return stopping;
  };
  atEnd(stop);
  const advance = (ms: number) => {
    skippedMs += ms;
  };
  return { ...server, dataDir, logs, stop, advance, admin: new Client(server.url, ADMIN_KEY) };
}

/** Starts the built command, with no SALLYPORT_ variable but those given. */
export function spawnCommand(args: string[], env: Record<string, string> = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SALLYPORT_'));
  const child = spawn(process.execPath, [builtPath('cli/sallyport.cjs'), ...args], {
    env: { ...Object.fromEntries(inherited), SALLYPORT_GRANT_WRITE: grantedFolders.join(), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  atEnd(() => child.kill('SIGKILL') && exited);
  return { child, output, exited };
}

export async function runCommand(
  args: string[],
  { input = '', env }: { input?: string | Uint8Array; env?: Record<string, string> } = {},
) {
  const { child, output, exited } = spawnCommand(args, env);
  child.stdin.on('error', () => {}).end(input);
  return { code: await exited, ...output };
}

/** The server as its own process, for tests that signal or measure it. */
export async function serverProcess(options: ServerOptions = {}) {
  const dataDir = options.dataDir ?? temporaryFolder();
  const env = Object.entries(settingsFor(options)).map(([name, value]) => [
    `SALLYPORT_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`,
    typeof value === 'object' && !Array.isArray(value) ? JSON.stringify(value) : String(value),
  ]);
  const started = spawnCommand(['serve', '--data-dir', dataDir], Object.fromEntries(env));
  const url = await eventually(() => {
    if (started.child.exitCode !== null) throw new Error(`The server ended: ${started.output.stderr}`);
    return /listening on (\S+)/.exec(started.output.stdout)?.[1];
  });
  const kill = (signal: NodeJS.Signals = 'SIGKILL') => {
    started.child.kill(signal);
    return started.exited;
  };
  return { ...started, dataDir, url, kill, admin: new Client(url, ADMIN_KEY) };
}
