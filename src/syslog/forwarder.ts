// Sends the queue to the receiver, a batch to a connection. A batch that is not confirmed is sent again.
import { once } from 'node:events';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { SECOND_MS } from '../base/units.js';
import { overflowEvent } from './events.js';
import { lineOf, type SyslogFormat } from './format.js';
import type { SyslogQueue } from './queue.js';
import type { Transport } from './transports.js';

const EVENTS_A_WRITE = 50;
/** A batch is what an outage may have to repeat. It ends at the first of these three. */
const MAX_BATCH_EVENTS = 10_000;
const MAX_BATCH_MS = 10 * SECOND_MS;
const IDLE_MS = 1500;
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
    const { queue, clock, log } = this.#parts;
    const { signal } = this.#stopping;
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; ) {
      try {
        if (queue.isEmpty) await this.#nextEvent();
        if (queue.isEmpty) continue;
        const count = await this.#sendBatch();
        await queue.removeTaken((dropped) => overflowEvent(dropped, clock()));
        this.sent += count;
        if (this.problem) log.info('the syslog receiver takes events again');
        this.problem = undefined;
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        queue.putBack();
        const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
        if (reason !== this.problem) log.warn({ reason }, 'syslog events stay queued');
        this.problem = reason;
        await sleep(retryMs, undefined, { signal }).catch(() => {});
        retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
      }
    }
  }

  async #sendBatch(): Promise<number> {
    const { queue, transport, format } = this.#parts;
    this.#connection = new AbortController();
    try {
      const connection = await transport.open(this.#connection.signal);
      const endAt = performance.now() + MAX_BATCH_MS;
      let count = 0;
      while (count < MAX_BATCH_EVENTS && performance.now() < endAt) {
        const events = queue.take(EVENTS_A_WRITE);
        count += events.length;
        if (events.length === 0 && !(await this.#nextEvent(IDLE_MS))) break;
        if (events.length === 0) continue;
        await connection.send(events.map((event) => lineOf(event, format, transport.maxLineBytes)));
        // A write may end without a turn of the event loop, and requests must pass.
        await setImmediate();
      }
      await connection.confirm();
      return count;
    } finally {
      this.#connection.abort();
    }
  }

  /** False if the time runs out or the server stops first. */
  async #nextEvent(timeoutMs?: number): Promise<boolean> {
    const stopping = this.#stopping.signal;
    if (stopping.aborted) return false;
    const waiting = new AbortController();
    const giveUp = (): void => waiting.abort();
    const timer = timeoutMs && setTimeout(giveUp, timeoutMs);
    stopping.addEventListener('abort', giveUp);
    await once(this.#parts.queue, 'added', { signal: waiting.signal }).catch(() => {});
    clearTimeout(timer);
    stopping.removeEventListener('abort', giveUp);
    return !waiting.signal.aborted;
  }
}
