// A SIEM, which takes JSON over TCP.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { SECOND_MS } from '../src/base/units.js';
import type { Ledger } from './ledger.js';

const CONNECTION_MS = 5 * SECOND_MS;

export async function startSyslog({ syslog }: Ledger): Promise<{ url: string; close(): void }> {
  const server = createServer((socket) => {
    // As a receiver that restarts does. It still reads what is on its way.
    setTimeout(() => socket.end(), CONNECTION_MS).unref();
    // A kill may cut the last line short. That event comes again.
    let rest = '';
    socket.on('error', () => {});
    socket.setEncoding('utf8').on('data', (text: string) => {
      const lines = (rest + text).split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines) {
        const { event, id, time } = JSON.parse(line.slice(line.indexOf('{')));
        syslog.push({ event, id, time });
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `tcp://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}
