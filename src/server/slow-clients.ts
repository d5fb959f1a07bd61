// Ends requests whose client holds them up. The time that we take ourselves, as in a long poll or a scan, never counts.
// One timer looks at all connections, so a request costs no timer of its own.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Settings } from '../app/settings.js';
import { Refusal } from '../base/errors.js';
import { SECOND_MS } from '../base/units.js';

export type Patience = Pick<Settings, 'bodyTimeoutMs' | 'minBodyBytesPerSecond' | 'sendTimeoutMs'>;

export interface SlowClientHandlers {
  /** Answers the request, whose connection is closed straight afterwards. */
  onSlowBody(response: ServerResponse, refusal: Refusal): void;
  onSlowReader(socket: Socket): void;
}

interface Watch {
  /** Of the latest request, until it has arrived whole. */
  response: ServerResponse | undefined;
  /** How long we have waited for the body's next portion, and how much had been read when that wait began. */
  bodyWaitMs: number;
  readMark: number | undefined;
  sendWaitMs: number;
  sentMark: number;
}

/** How often to look, so that a limit is overrun by a quarter at most. */
export const checkIntervalFor = (...limitsMs: number[]): number =>
  Math.ceil(Math.min(SECOND_MS, ...limitsMs.map((ms) => ms / 4)));

/** Changes whenever the client takes something. Only the handle shows progress within one large write. */
function sendProgressOf(socket: Socket): number {
  const queued = (socket as { _handle?: { writeQueueSize?: number } })._handle?.writeQueueSize ?? 0;
  return socket.bytesWritten - socket.writableLength - queued;
}

export class SlowClients {
  readonly #patience: Patience;
  readonly #handlers: SlowClientHandlers;
  readonly #watches = new Map<Socket, Watch>();
  readonly #intervalMs: number;
  readonly #timer: NodeJS.Timeout;

  constructor(patience: Patience, handlers: SlowClientHandlers) {
    this.#patience = patience;
    this.#handlers = handlers;
    // Waits are counted in ticks and not by the clock, so a pause of this process is not held against a client.
    this.#intervalMs = checkIntervalFor(patience.bodyTimeoutMs, patience.sendTimeoutMs);
    this.#timer = setInterval(() => this.#sweep(), this.#intervalMs).unref();
  }

  watch({ socket }: IncomingMessage, response: ServerResponse): void {
    const watch = this.#watches.get(socket);
    if (watch) {
      watch.response = response;
      watch.readMark = undefined;
    } else {
      this.#watches.set(socket, { response, bodyWaitMs: 0, readMark: undefined, sendWaitMs: 0, sentMark: 0 });
      socket.once('close', () => this.#watches.delete(socket));
    }
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #sweep(): void {
    for (const [socket, watch] of this.#watches) {
      if (watch.response?.req.complete) watch.response = undefined;
      if (socket.destroyed) this.#watches.delete(socket);
      else if (watch.response && this.#isBodyLate(socket, watch)) this.#endUpload(watch.response);
      else if (this.#isReaderLate(socket, watch)) this.#endDownload(socket);
    }
  }

  #isBodyLate(socket: Socket, watch: Watch): boolean {
    const { bodyTimeoutMs, minBodyBytesPerSecond } = this.#patience;
    const portion = Math.max(1, (minBodyBytesPerSecond * bodyTimeoutMs) / SECOND_MS);
    // A paused socket waits for us: for the disk, say.
    if (watch.readMark === undefined || socket.bytesRead - watch.readMark >= portion || socket.isPaused()) {
      watch.readMark = socket.bytesRead;
      watch.bodyWaitMs = 0;
      return false;
    }
    watch.bodyWaitMs += this.#intervalMs;
    return watch.bodyWaitMs >= bodyTimeoutMs;
  }

  #isReaderLate(socket: Socket, watch: Watch): boolean {
    if (socket.writableLength === 0) {
      watch.sendWaitMs = 0;
      return false;
    }
    const progress = sendProgressOf(socket);
    watch.sendWaitMs = progress === watch.sentMark ? watch.sendWaitMs + this.#intervalMs : 0;
    watch.sentMark = progress;
    return watch.sendWaitMs >= this.#patience.sendTimeoutMs;
  }

  #endUpload(response: ServerResponse): void {
    const { bodyTimeoutMs, minBodyBytesPerSecond } = this.#patience;
    const pace = minBodyBytesPerSecond > 0 ? `came slower than ${minBodyBytesPerSecond} bytes a second` : 'stalled';
    const message = `The request body ${pace} for ${bodyTimeoutMs / SECOND_MS} s.`;
    const refusal = new Refusal(408, 'request_timeout', message);
    this.#handlers.onSlowBody(response, refusal);
    // Node does not fail a request that has been answered, and its reader must learn of this to delete its file.
    response.req.destroy(refusal);
  }

  #endDownload(socket: Socket): void {
    this.#handlers.onSlowReader(socket);
    // With an error, so that a download does not count as received.
    socket.destroy(new Refusal(408, 'request_timeout', 'The client stopped reading.'));
  }
}
