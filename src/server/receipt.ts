// Whether a client got all of a response. Its end only means that our kernel has it, which may be megabytes and minutes
// ahead of a slow link. A client that closes with data unread resets the connection; one that has read it all closes
// cleanly, asks again, or stays idle. A dead link looks idle too, but acknowledges nothing.
import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { LRUCache } from 'lru-cache';
import { readSendQueues, type SendQueues } from '../base/send-queue.js';
import { KB, MINUTE_MS, SECOND_MS } from '../base/units.js';

const SLOW_LINK_BYTES_PER_SECOND = 4 * KB;
const CHECK_INTERVAL_MS = 2 * SECOND_MS;
const MAX_WATCH_MS = 5 * MINUTE_MS;
const MAX_LOCAL_WATCH_MS = 5 * SECOND_MS;

/** How to end the watch on a connection's last response. A download in parts would otherwise pile them up. */
const watches = new WeakMap<Socket, (isBroken: boolean) => void>();

/** A fleet's downloads share one reading of the kernel's table. It is younger than any response that is checked. */
const sendQueues = new LRUCache<string, SendQueues>({
  max: 2,
  ttl: CHECK_INTERVAL_MS / 2,
  fetchMethod: readSendQueues,
});

async function isStillSending(socket: Socket): Promise<boolean> {
  const queueOf = await sendQueues.fetch(String(socket.remoteFamily));
  return (queueOf?.(socket) ?? 0) > 0;
}

/** How long the end of a response may still be on its way. A client on this machine has no slow link. */
function transitMs({ remoteAddress, localAddress }: Socket, size: number): number {
  const maxMs = remoteAddress === localAddress ? MAX_LOCAL_WATCH_MS : MAX_WATCH_MS;
  return Math.min(maxMs, (size / SLOW_LINK_BYTES_PER_SECOND) * SECOND_MS);
}

/** Before the response ends. Node would otherwise drop the connection, at once after `Connection: close`. */
export function keepListening(response: ServerResponse): void {
  const { socket } = response.req;
  const { destroySoon } = socket;
  response.prependOnceListener('finish', () => {
    socket.destroySoon = (): void => void socket.end();
  });
  response.once('finish', () => {
    socket.destroySoon = destroySoon;
    socket.setTimeout(2 * MAX_WATCH_MS);
  });
}

/** After a response of `size` bytes has ended. */
export function wasCutOff(socket: Socket, size: number): Promise<boolean> {
  watches.get(socket)?.(false);
  if (socket.destroyed) return Promise.resolve(socket.errored !== null);
  // A client that asked us to close does so itself once it has everything, so its silence means a dead link.
  const { bytesRead, writableEnded: isClosing } = socket;
  const arrivesBy = performance.now() + transitMs(socket, size);
  const deadline = performance.now() + MAX_WATCH_MS;
  const hasAskedAgain = (): boolean => socket.bytesRead > bytesRead;
  return new Promise((resolve) => {
    const settle = (isBroken: boolean): void => {
      clearInterval(timer);
      socket.off('close', settle);
      resolve(isBroken && !hasAskedAgain());
    };
    const timer = setInterval(async () => {
      const now = performance.now();
      const isOpen = !hasAskedAgain() && (now < arrivesBy || isClosing || (await isStillSending(socket)));
      if (!isOpen || now >= deadline) settle(isOpen);
    }, CHECK_INTERVAL_MS).unref();
    socket.once('close', settle);
    watches.set(socket, settle);
  });
}
