// Downloads a second over ICAP, beside c-icap and ClamAV: same files, signatures, threads and client, and no caches.
import { join } from 'node:path';
import { KB } from '../src/base/units.js';
import { freePort } from './free-port.js';
import { startCIcap } from './icap/c-icap.js';
import { IcapClient, requestOf } from './icap/client.js';
import { startClamd } from './scan/clamd.js';
import type { Contender } from './scan/contenders.js';
import { race, type Start } from './scan/race.js';
import { type Setting, secondsSince, THREADS, withSetting } from './scan/setting.js';

/** The most that both servers offer. */
const PREVIEW_BYTES = KB;

function downloader(port: number, atEnd: Setting['atEnd']): Contender['prepare'] {
  const clients: IcapClient[] = [];
  atEnd(() => clients.map(({ socket }) => socket.destroy()));
  return ({ name, bytes }) => {
    const request = requestOf({
      url: `http://files.example/${encodeURIComponent(name)}`,
      http: { 'Content-Type': 'application/octet-stream', 'Content-Length': bytes.length },
      icap: { Allow: 204 },
      preview: PREVIEW_BYTES,
      body: bytes,
    });
    return async (client) => {
      clients[client] ??= new IcapClient(port);
      const { status, fields } = await clients[client].send(request);
      if (status >= 400) throw new Error(`${name}: ICAP ${status}`);
      const threat = /Threat=([^;]*)/.exec(fields['x-infection-found'] ?? '')?.[1];
      if (!threat) return { outcome: 'allowed', rules: [] };
      return { outcome: /Incomplete|Encrypted|\.Error\./.test(threat) ? 'incomplete' : 'flagged', rules: [threat] };
    };
  };
}

export const run = (): Promise<void> =>
  withSetting(async ({ signatures, samples, positive, serve }) => {
    const ours: Start = async (_folder, atEnd) => {
      const start = performance.now();
      const port = await freePort();
      const { pid, stop } = await serve('--icap-port', String(port));
      atEnd(stop);
      return { name: 'Sallyport', pid, readySeconds: secondsSince(start), prepare: downloader(port, atEnd) };
    };
    // c-icap's other module, which links libclamav, can neither take another folder of signatures nor turn its cache off.
    const peer: Start = async (folder, atEnd) => {
      const start = performance.now();
      const socket = join(folder, 'clamd.sock');
      const clamd = await startClamd(folder, signatures, THREADS, { LocalSocket: socket });
      atEnd(clamd.stop);
      const cIcap = await startCIcap(folder, [`ClamdSocket ${socket}`]);
      atEnd(cIcap.stop);
      return {
        name: `c-icap with ${clamd.version}`,
        pid: cIcap.pid,
        helperPid: clamd.pid,
        readySeconds: secondsSince(start),
        prepare: downloader(cIcap.port, atEnd),
      };
    };
    await race(ours, peer, samples, positive);
  });
