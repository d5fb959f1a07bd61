import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, it } from 'vitest';
import { newPair } from '../support/certificates.js';
import { runCommand } from '../support/server.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

async function portOf(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

const { files, ca } = newPair({ names: 'DNS:localhost' });
const origin = await portOf(
  createTlsServer({ cert: ca, key: readFileSync(files.tlsKey) }, (_, answer) => answer.end('feed')),
);
const seen: string[] = [];
const proxy = await portOf(
  createServer(({ url }, answer) => {
    seen.push(`GET ${url}`);
    answer.end('feed');
  }).on('connect', ({ url, headers }, client) => {
    seen.push(`CONNECT ${url} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`.trim());
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(origin, '127.0.0.1'), client, () => {});
  }),
);

async function fetchWith(env: Record<string, string>, scheme = 'https') {
  seen.length = 0;
  const source = { group: 'feeds', name: 'a.txt', url: `${scheme}://localhost:${origin}/a` };
  const folder = temporaryFolder({ 'sources.json': JSON.stringify([source]) });
  const unset = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, '']);
  const result = await runCommand(
    ['content', 'fetch', folder, '--sources', join(folder, 'sources.json'), '--data-dir', join(folder, 'data')],
    { env: { ...Object.fromEntries(unset), no_proxy: '', SALLYPORT_OUTBOUND_CA: files.tlsCert, ...env } },
  );
  return { ...result, seen, saved: result.code === 0 && readFileSync(join(folder, 'feeds/a.txt'), 'utf8') };
}

it('fetches through the proxy that the environment names', async () => {
  const tunnel = `CONNECT localhost:${origin}`;
  expect(await fetchWith({ HTTPS_PROXY: `http://me:p%40ss@127.0.0.1:${proxy}` })).toMatchObject({
    saved: 'feed',
    seen: [`${tunnel} me:p@ss`],
  });
  expect(await fetchWith({ https_proxy: `127.0.0.1:${proxy}` })).toMatchObject({ saved: 'feed', seen: [tunnel] });
  expect(await fetchWith({ HTTP_PROXY: `127.0.0.1:${proxy}` }, 'http')).toMatchObject({
    saved: 'feed',
    seen: [`GET http://localhost:${origin}/a`],
  });
});

it('goes straight to a host in no_proxy', async () => {
  const env = { HTTPS_PROXY: `127.0.0.1:${proxy}`, no_proxy: 'a.example, localhost' };
  expect(await fetchWith({ ...env, SALLYPORT_OUTBOUND_ALLOW: '127.0.0.1/32' })).toMatchObject({
    saved: 'feed',
    seen: [],
  });
});

it('names a proxy setting that it cannot read, and not its password', async () => {
  const { code, stderr } = await fetchWith({ HTTPS_PROXY: 'http://me:secret@127.0.0.1:port' });
  expect([code, stderr]).toEqual([2, 'sallyport: HTTPS_PROXY is not an http or https URL.\n']);
});
