// Starts one of our modules in a confined process, and ends that process if it freezes.
import { type ChildProcess, fork, type Serializable, type StdioOptions, spawn } from 'node:child_process';
import { builtPath, nativePath } from '../package.js';
import { SECOND_MS } from '../units.js';
import { type Confinement, type Grants, isConfined, parseGrantedAddress } from './confinement.js';
import { type ProcessState, stateOf } from './process-state.js';
import { ownPaths, SYSTEM_PATHS, withoutSecrets } from './readable-paths.js';

/**
 * A child's time is counted in checks, and never read from a clock. So while this process does not run either, as in
 * a paused container or a suspended machine, no time passes.
 */
export const CHECK_INTERVAL_MS = 500;
const MAX_STOPPED_MS = 3 * SECOND_MS;
/** native/broker.h has the same. */
const BROKER_FD = 6;
const INHERITED_VARIABLES = /^(PATH|TZ|LANG|LC_\w+|LD_LIBRARY_PATH)$/;

export interface ChildOptions {
  readonly confinement: Confinement;
  readonly grants?: Grants;
  /** The paths that it is to work on. Unlike a grant, each is readable as a whole. */
  readonly inputs?: readonly string[];
  readonly nodeFlags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  readonly serialization?: 'json' | 'advanced';
  /** Gives it two further sockets, as descriptors 4 and 5. */
  readonly hasSockets?: boolean;
  /** Drops what it prints, which otherwise goes to standard error: standard output may be carrying results. */
  readonly isQuiet?: boolean;
  /** Called at each check at which it is not stopped. */
  readonly onCheck?: (activity: Exclude<ProcessState['activity'], 'stopped'>) => void;
}

export interface Ending {
  readonly code?: number | null;
  readonly signal?: NodeJS.Signals | null;
  /** Why it never ran. */
  readonly error?: Error;
  /** It stopped answering, which says nothing about the work that it had. */
  readonly isFrozen?: boolean;
}

function environmentOf({ confinement, grants, env }: ChildOptions): NodeJS.ProcessEnv {
  const isPassed = (name: string): boolean =>
    !name.startsWith('SALLYPORT_') &&
    (!confinement.isOn || INHERITED_VARIABLES.test(name) || Boolean(grants?.env?.includes(name)));
  const passed = Object.entries(process.env).filter(([name]) => isPassed(name));
  // Node does not start if it is refused OpenSSL's configuration.
  const openSsl = isConfined(confinement) && { OPENSSL_CONF: '/dev/null' };
  return { ...openSsl, ...env, ...Object.fromEntries(passed), ORT_DISABLE_TELEMETRY: '1' };
}

/** It takes questions on its standard input, and ends when the last holder of that does. */
function startBroker(addresses: readonly string[]): ChildProcess | undefined {
  const granted = addresses.flatMap((address) => parseGrantedAddress(address) ?? []);
  if (granted.length === 0) return undefined;
  const words = granted.flatMap(({ name, port }) => [name, String(port)]);
  const broker = spawn(nativePath('broker'), words, { stdio: ['pipe', 'ignore', 'ignore'], env: {} });
  // The child's connections then fail, each with an error of its own.
  broker.on('error', () => {}).unref();
  return broker;
}

function start(module: string, options: ChildOptions, broker: ChildProcess['stdin'] | undefined): ChildProcess {
  const { confinement, grants = {}, inputs = [], nodeFlags = [], serialization, hasSockets, isQuiet } = options;
  // A confined process does not get our own descriptor, which may be a terminal or the whole log.
  const output = isQuiet ? 'ignore' : isConfined(confinement) ? 'pipe' : 2;
  const socket = hasSockets ? 'pipe' : 'ignore';
  const stdio: StdioOptions = ['ignore', output, output, 'ipc', socket, socket];
  const shared = { serialization, stdio, env: environmentOf(options) };
  if (!isConfined(confinement)) return fork(builtPath(module), { ...shared, execArgv: [...nodeFlags] });

  const readable = withoutSecrets([...ownPaths(), ...(grants.read ?? [])], confinement.secrets);
  const writable = withoutSecrets(grants.write ?? [], confinement.secrets);
  if (broker) stdio[BROKER_FD] = broker;
  const launch = [
    String(stdio.findLastIndex((entry) => entry !== 'ignore') + 1),
    ...[...SYSTEM_PATHS, ...readable, ...inputs].flatMap((path) => ['--read', path]),
    ...writable.flatMap((path) => ['--write', path]),
    ...(broker ? ['--preload', nativePath('broker-client.node')] : []),
  ];
  try {
    const execArgv = [...launch, '--', process.execPath, ...nodeFlags];
    return fork(builtPath(module), { ...shared, execPath: nativePath('confine'), execArgv });
  } finally {
    broker?.destroy();
  }
}

export class Child {
  readonly process: ChildProcess;
  readonly ended: Promise<Ending>;
  readonly #broker: ChildProcess | undefined;
  #end: (ending: Ending) => void = () => {};
  #ending: Ending | undefined;
  #onResult: ((result: { answer: unknown } | Ending) => void) | undefined;
  #stoppedMs = 0;
  #cpuTime: string | undefined;

  /** `module` is a path in `src`. */
  constructor(module: string, options: ChildOptions) {
    const broker = isConfined(options.confinement) ? startBroker(options.grants?.connect ?? []) : undefined;
    const child = start(module, options, broker?.stdin);
    this.#broker = broker;
    // Without its broker the child could never connect again.
    broker?.once('exit', (_code, signal) => signal && this.abandon());
    this.process = child;
    for (const output of [child.stdout, child.stderr]) {
      output?.setEncoding('utf8').on('data', (text: string) => console.error('%s', text.replace(/\n$/, '')));
    }
    // A child that dies with data unread resets that socket. `close` follows.
    for (const stream of child.stdio ?? []) stream?.on('error', () => {});
    child.once('exit', () => this.#killGroup());
    child.once('close', (code, signal) => this.#end({ code, signal }));
    // A failed send is followed by `close`; a failed spawn may not be.
    child.on('error', (error) => child.pid === undefined && this.#end({ error }));
    const checks = setInterval(() => this.#check(options.onCheck), CHECK_INTERVAL_MS).unref();
    this.ended = new Promise<Ending>((resolve) => {
      this.#end = resolve;
    }).then((ending) => {
      clearInterval(checks);
      broker?.kill('SIGKILL');
      this.#ending = ending;
      this.#onResult?.(ending);
      return ending;
    });
    child.on('message', (answer) => this.#onResult?.({ answer }));
  }

  get isStopped(): boolean {
    return this.#state().activity === 'stopped';
  }

  send(message: Serializable): void {
    if (this.process.connected) this.process.send(message);
  }

  /** For a child that has one task at a time. Resolves to its next message, or to how it ended. */
  ask<Answer>(task: Serializable): Promise<{ answer: Answer } | Ending> {
    if (this.#ending) return Promise.resolve(this.#ending);
    this.send(task);
    return new Promise((resolve) => {
      this.#onResult = resolve as (result: unknown) => void;
    });
  }

  kill(): void {
    this.process.kill('SIGKILL');
  }

  /** Does not wait for the end: a process that is stuck in the kernel outlasts even SIGKILL. */
  abandon(): void {
    this.kill();
    this.#end({ isFrozen: true });
  }

  /** Programs that it started would keep its pipes open. */
  #killGroup(): void {
    try {
      process.kill(-(this.process.pid as number), 'SIGKILL');
    } catch {
      // It started none.
    }
  }

  /** A stopped broker holds up whichever thread connects. */
  #state(): ProcessState {
    const broker = this.#broker && stateOf(this.#broker.pid);
    return broker?.activity === 'stopped' ? broker : stateOf(this.process.pid);
  }

  #check(onCheck: ChildOptions['onCheck']): void {
    const { activity, cpuTime } = this.#state();
    // A limiter of CPU use stops a process most of the time, and yet lets it work.
    this.#stoppedMs = activity === 'stopped' && cpuTime === this.#cpuTime ? this.#stoppedMs + CHECK_INTERVAL_MS : 0;
    this.#cpuTime = cpuTime;
    if (activity !== 'stopped') onCheck?.(activity);
    else if (this.#stoppedMs >= MAX_STOPPED_MS) this.abandon();
  }
}

/** Runs a module that answers one message. It is killed at `timeoutMs`, and when `signal` aborts, which rejects. */
export async function runOnce<Answer>(
  module: string,
  task: Serializable,
  { timeoutMs = Infinity, signal, ...options }: ChildOptions & { timeoutMs?: number; signal?: AbortSignal },
): Promise<{ answer: Answer } | Ending> {
  signal?.throwIfAborted();
  let spentMs = 0;
  const kill = (): void => child.kill();
  const onCheck = (): void => {
    spentMs += CHECK_INTERVAL_MS;
    if (spentMs >= timeoutMs) kill();
  };
  const child = new Child(module, { ...options, onCheck });
  signal?.addEventListener('abort', kill);
  const result = await child.ask<Answer>(task);
  signal?.removeEventListener('abort', kill);
  kill();
  const { error } = await child.ended;
  if (error) throw error;
  if (!('answer' in result)) signal?.throwIfAborted();
  return result;
}
