import { SECOND_MS } from '../../base/units.js';
import type { Message } from './message.js';

/** How long a server has to finish once its client has left. */
export const CLOSE_GRACE_MS = 5 * SECOND_MS;

/** The MCP server that the guard stands in for. */
export interface Upstream {
  send(message: Message): void;
  /** No more will be sent. With a signal, it does not wait for answers. */
  close(signal?: NodeJS.Signals): void;
  /** The status to exit with. It rejects when the server cannot be used. */
  readonly ended: Promise<number>;
}

export interface UpstreamListener {
  /** Takes what the server wrote, and resolves when there is room for more. */
  receive(text: string): Promise<void>;
  /** Answers a request that the server will not answer. It does nothing once the request has its answer. */
  fail(request: Message, reason: string): void;
  isWaiting(request: Message): boolean;
  log(text: string): void;
}
