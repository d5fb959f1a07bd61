// What the kernel still holds of a connection's writes. Node has no call for that.
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';

/** local_address rem_address st tx_queue:rx_queue, where 01 is ESTABLISHED and 08 is CLOSE_WAIT. */
const ROW = /:(\w{4}) \w+:(\w{4}) 0[18] (\w+):/g;

const hex = (port = 0): string => port.toString(16).toUpperCase().padStart(4, '0');

/** The bytes that the peer's TCP has not acknowledged. Undefined if the kernel no longer lists the connection. */
export type SendQueues = (socket: Socket) => number | undefined;

/** Of all connections of one family, now. Those with the same two ports share the longest queue among them. */
export async function readSendQueues(family: string | undefined): Promise<SendQueues> {
  const table = await readFile(`/proc/self/net/tcp${family === 'IPv6' ? 6 : ''}`, 'latin1').catch(() => '');
  const queues = new Map<string, number>();
  for (const [, local, remote, bytes = ''] of table.matchAll(ROW)) {
    const ports = `${local} ${remote}`;
    queues.set(ports, Math.max(queues.get(ports) ?? 0, Number.parseInt(bytes, 16)));
  }
  return ({ localPort, remotePort }) => queues.get(`${hex(localPort)} ${hex(remotePort)}`);
}

export const unacknowledgedBytes = async (socket: Socket): Promise<number | undefined> =>
  (await readSendQueues(socket.remoteFamily))(socket);
