// What the kernel still holds of a connection's writes. Node has no call for that.
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';

const hex = (port = 0): string => port.toString(16).toUpperCase().padStart(4, '0');

/** The bytes that the peer's TCP has not acknowledged. Undefined if the kernel no longer lists the connection. */
export async function unacknowledgedBytes({
  localPort,
  remotePort,
  remoteFamily,
}: Socket): Promise<number | undefined> {
  const table = await readFile(`/proc/self/net/tcp${remoteFamily === 'IPv6' ? 6 : ''}`, 'latin1').catch(() => '');
  // local_address rem_address st tx_queue:rx_queue, where 01 is ESTABLISHED and 08 is CLOSE_WAIT.
  const bytes = new RegExp(`:${hex(localPort)} \\w+:${hex(remotePort)} 0[18] (\\w+):`).exec(table)?.[1];
  return bytes === undefined ? undefined : Number.parseInt(bytes, 16);
}
