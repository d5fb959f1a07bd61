// Sends the queue to the receiver, on a connection that stays open. A batch that has not arrived is sent again.
import { once } from 'node:events';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { SECOND_MS } from '../base/units.js';
import { overflowEvent } from './events.js';
import { lineOf, type SyslogFormat } from './format.js';
import type { SyslogQueue } from './queue.js';
import type { Connection, Transport } from './transports.js';

const EVENTS_A_TURN = 50;
/** A batch is what a crash may have to repeat. */
const MAX_BATCH_EVENTS = 2000;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 5 * SECOND_MS;
const STOP_TIMEOUT_MS = 2 * SECOND_MS;

export interface ForwarderParts {
  readonly queue: SyslogQueue;
  readonly transport: Transport;
  readonly format: SyslogFormat;
  readonly clock: Clock;
  readonly log: Logger;
}

export class Forwarder {
  /** Why the last batch failed, until one succeeds. */
  problem: string | undefined;
  sent = 0;
  readonly #parts: ForwarderParts;
  readonly #stopping = new AbortController();
  #connection: AbortController | undefined;
  #running: Promise<void> | undefined;
  #retryMs = FIRST_RETRY_MS;

  constructor(parts: ForwarderParts) {
    this.#parts = parts;
  }

  start(): void {
    this.#running = this.#run();
  }

  /** Gives the last batch a moment. What it does not deliver waits for the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    const timer = setTimeout(() => this.#connection?.abort(), STOP_TIMEOUT_MS);
    await this.#running;
    clearTimeout(timer);
  }

  async #run(): Promise<void> {
    const { queue, log } = this.#parts;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        if (queue.isEmpty) await this.#nextEvent();
        if (!queue.isEmpty) await this.#sendOnOneConnection();
      } catch (error) {
        queue.putBack();
        const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
        if (reason !== this.problem) log.warn({ reason }, 'syslog events stay queued');
        this.problem = reason;
        await sleep(this.#retryMs, undefined, { signal }).catch(() => {});
        this.#retryMs = Math.min(this.#retryMs * 2, MAX_RETRY_MS);
      }
    }
  }

  async #sendOnOneConnection(): Promise<void> {
    const { queue, transport } = this.#parts;
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    let connection: Connection | undefined;
    try {
      connection = await transport.open(signal);
      do {
        await this.#sendBatch(connection);
        if (queue.isEmpty) await this.#nextEvent(connection.closed);
      } while (!connection.closed.aborted && !queue.isEmpty);
    } finally {
      const isBroken = connection?.fault !== undefined && !signal.aborted;
      this.#connection.abort();
      if (isBroken) await queue.repeatRecent();
      else queue.forgetRecent();
    }
  }

  async #sendBatch(connection: Connection): Promise<void> {
    const { queue, transport, format, clock, log } = this.#parts;
    const lines: string[] = [];
    while (lines.length < MAX_BATCH_EVENTS) {
      const events = queue.take(EVENTS_A_TURN);
      if (events.length === 0) break;
      lines.push(...events.map((event) => lineOf(event, format, transport.maxLineBytes)));
      await setImmediate();
    }
    await connection.send(lines);
    await queue.removeTaken((dropped) => overflowEvent(dropped, clock()));
    this.sent += lines.length;
    if (this.problem) log.info('the syslog receiver takes events again');
    this.problem = undefined;
    this.#retryMs = FIRST_RETRY_MS;
  }

  /** Or until the server stops, or `closed` aborts. */
  async #nextEvent(closed?: AbortSignal): Promise<void> {
    const signals = [this.#stopping.signal, ...(closed ? [closed] : [])];
    if (signals.some(({ aborted }) => aborted)) return;
    const waiting = new AbortController();
    const { signal } = waiting;
    for (const it of signals) it.addEventListener('abort', () => waiting.abort(), { signal });
    await once(this.#parts.queue, 'added', { signal }).catch(() => {});
    waiting.abort();
  }
}
