// The server under test, through all its lives.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { childrenOf, type SpawnedServer, spawnAppliance } from '../bench/appliance.js';
import type { Ledger } from './ledger.js';
import { until } from './wait.js';

/** Steps call a receiver on loopback. The cache is small, so that it is full before memory is judged. */
const FLAGS = ['--outbound-allow', '127.0.0.1/32', '--cache-mb', '2', '--mqtt-port', '0', '--icap-port', '0'];

export interface Life extends SpawnedServer {
  url?: string;
  /** Once this is set, a request may go unanswered. */
  isEnding: boolean;
}

/** Empty once the process has ended. */
function commandOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

export class Server {
  readonly key = randomUUID();
  readonly #dataDir: string;
  readonly #ledger: Ledger;
  readonly #flags: readonly string[];
  #life: Life | undefined;

  constructor(dataDir: string, ledger: Ledger, flags: readonly string[]) {
    this.#flags = [...FLAGS, ...flags];
    this.#dataDir = dataDir;
    this.#ledger = ledger;
  }

  /** The process that takes requests now, if one does. */
  get serving(): Life | undefined {
    return this.#life?.url && !this.#life.isEnding ? this.#life : undefined;
  }

  get pid(): number {
    return this.#life?.child.pid as number;
  }

  /** It does not wait for the port. */
  start(): void {
    const life: Life = { ...spawnAppliance(this.#dataDir, this.key, this.#flags), isEnding: false };
    this.#life = life;
    void life.listening.then((url) => {
      life.url = url;
    });
    void life.exited.then(([code, signal]) => {
      if (!life.isEnding) this.#ledger.surprises.push(`The server ended by itself, with ${signal ?? code}.`);
      life.isEnding = true;
    });
  }

  async listening(): Promise<void> {
    await until(() => this.serving !== undefined || this.#life?.isEnding === true);
    if (!this.serving) throw new Error('The server did not start.');
  }

  /** Only the server is signalled: its children must end by themselves. */
  async end(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    const life = this.#life;
    if (!life || life.isEnding) return;
    const { surprises } = this.#ledger;
    const children = childrenOf(this.pid);
    let hasExited = false;
    life.isEnding = true;
    life.child.kill(signal);
    void life.exited.then(([code]) => {
      hasExited = true;
      if (signal === 'SIGTERM' && code !== 0) surprises.push(`The server answered SIGTERM with exit code ${code}.`);
    });
    if (await until(() => hasExited && !children.some(commandOf))) return;
    surprises.push(`The server, or a child of it, outlived ${signal}.`);
    life.child.kill('SIGKILL');
  }

  /** The scan hosts, and the processes for expressions and clips. */
  children(): number[] {
    return childrenOf(this.pid).filter(commandOf);
  }

  /** The main host, and any side host. */
  scanHosts(): number[] {
    return childrenOf(this.pid).filter((pid) => commandOf(pid).includes('pool/host.js'));
  }
}
