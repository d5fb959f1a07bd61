import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { eventually } from './client.js';
import { atEnd } from './temporary.js';

export interface Received {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** An HTTP server on loopback that records what it is sent. */
export async function receiver(
  answer: (response: ServerResponse, request: Received) => unknown = (response) => response.end(),
  { host = '127.0.0.1', port: wanted = 0 } = {},
) {
  const received: Received[] = [];
  const server = createServer(async (request, response) => {
    const entry = {
      method: request.method!,
      path: request.url!,
      headers: request.headers,
      body: await buffer(request),
    };
    received.push(entry);
    answer(response, entry);
  });
  await once(server.listen(wanted, host), 'listening');
  atEnd(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://${host}:${port}`, received, nth: (index: number) => eventually(() => received[index]) };
}
