import { brotliCompressSync, deflateRawSync, deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, expect, it } from 'vitest';
import { retryAfterMs } from '../../src/base/retry-after.js';
import type { Client } from '../support/client.js';
import { receiver } from '../support/receiver.js';
import { chain, connect, ended, node, readRun, run, runOnce, start, workflowServer } from '../support/workflows.js';

let server: Awaited<ReturnType<typeof workflowServer>>;
let admin: Client;
beforeAll(async () => {
  server = await workflowServer();
  admin = server.admin;
});

const call = (config: object) => run(admin, chain(node('call', 'http.request', config)));
const answering = (status: number, headers: object, body?: Buffer | string) =>
  receiver((response) => response.writeHead(status, { ...headers }).end(body));
async function sent(headers: object, body: unknown) {
  const { url, received } = await receiver();
  expect(await call({ url, headers, body })).toMatchObject({ error: null });
  return received[0]!;
}

const JSON_BYTES = Buffer.from('{"a":"\xe9"}', 'latin1');
it.each([
  ['gzip', gzipSync(JSON_BYTES)],
  ['X-GZIP', gzipSync(JSON_BYTES)],
  ['deflate', deflateSync(JSON_BYTES)],
  ['deflate', deflateRawSync(JSON_BYTES)],
  ['br', brotliCompressSync(JSON_BYTES)],
  ['gzip, br', brotliCompressSync(gzipSync(JSON_BYTES))],
  ['identity', JSON_BYTES],
])('reads an answer in the encoding %s', async (coding, bytes) => {
  const headers = { 'content-type': 'application/json; charset=iso-8859-1', 'content-encoding': coding };
  expect((await call({ url: (await answering(200, headers, bytes)).url })).output.body).toEqual({ a: 'é' });
});

it.each([
  ['gzip', gzipSync(Buffer.alloc(11 << 20)), 'larger than the limit of 10 MB'],
  ['gzip', gzipSync(JSON_BYTES).subarray(0, 15), 'gzip encoding cannot be undone'],
  ['zstd', JSON_BYTES, 'only gzip, deflate and br'],
])('fails on %s that cannot be read', async (coding, bytes, error) => {
  const { url } = await answering(200, { 'content-encoding': coding }, bytes);
  expect((await call({ url })).error).toContain(error);
});

it('sends an object as the form that its content type names', async () => {
  const form = 'application/x-www-form-urlencoded';
  const { body } = await sent({ 'Content-Type': form }, { a: 'é &', n: [1, 2], none: null, to: [{ id: true }] });
  expect(String(body)).toBe('a=%C3%A9+%26&n=1&n=2&none=&to%5B0%5D%5Bid%5D=true');
  expect(String((await sent({ 'content-type': `${form}; charset=latin1` }, { a: 'é' })).body)).toBe('a=%E9');
  expect(String((await sent({ 'content-type': form }, 'a=1&b')).body)).toBe('a=1&b');
});

it('sends multipart with files', async () => {
  const file = { filename: 'a.bin', content: '/wA=', encoding: 'base64', contentType: 'image/png' };
  const { body, headers } = await sent({ 'Content-Type': 'multipart/form-data' }, { n: 1, meta: { a: 1 }, file });
  const form = await new Response(body, { headers: { 'content-type': headers['content-type']! } }).formData();
  expect([form.get('n'), form.get('meta')]).toEqual(['1', '{"a":1}']);
  expect(form.get('file')).toMatchObject({ name: 'a.bin', type: 'image/png' });
  expect(Buffer.from(await (form.get('file') as File).arrayBuffer())).toEqual(Buffer.from([0xff, 0]));
});

it('sends a body in the charset and the encoding that its headers name', async () => {
  const headers = { 'Content-Type': 'text/plain; charset=windows-1252', 'Content-Encoding': 'gzip' };
  expect(gunzipSync((await sent(headers, '€')).body)).toEqual(Buffer.from([0x80]));
  expect((await call({ url: (await receiver()).url, headers, body: '日' })).error).toContain('windows-1252 lacks');
});

it.each([
  [303, 'POST', 'GET'],
  [303, 'PUT', 'GET'],
  [301, 'POST', 'POST'],
  [302, 'PUT', 'PUT'],
  [307, 'POST', 'POST'],
  [308, 'PATCH', 'PATCH'],
])('follows %i to a %s with %s, and leaves the credentials behind', async (status, method, next) => {
  const other = await answering(200, {}, 'result');
  const { url } = await answering(status, { location: `${other.url}/next` });
  const connection = await connect(admin, 'http', { baseUrl: url }, { token: 'secret-token' });
  const { output } = await call({ connection, method, body: { a: 1 }, headers: { Cookie: 'secret-cookie' } });
  expect(output.body).toBe('result');
  const { headers, ...request } = other.received[0]!;
  expect(request).toEqual({ method: next, path: '/next', body: Buffer.from(next === 'GET' ? '' : '{"a":1}') });
  expect(headers['content-type']).toBe(next === 'GET' ? undefined : 'application/json');
  expect(JSON.stringify(headers)).not.toContain('secret');
});

it('fails on a redirect that could lose the body, leads nowhere or carries a token away', async () => {
  const other = await receiver();
  expect((await call({ url: (await answering(302, { location: other.url })).url, body: 'a' })).error).toContain(
    other.url,
  );
  expect((await call({ url: (await answering(303, {})).url, body: 'a' })).error).toContain('without a Location');
  const { url } = await receiver((response, { path }) => response.writeHead(307, { location: other.url + path }).end());
  const config = { baseUrl: url, tokenIn: 'query', tokenName: 'key' };
  const connection = await connect(admin, 'http', config, { token: 'the token/1' });
  expect((await call({ connection })).error).toContain('key=***');
  expect(other.received).toEqual([]);
});

it('reads Retry-After as seconds or as a date by the clock of the answer', () => {
  const dates = ['Sun, 06 Nov 1994 08:49:37 GMT', 'Sunday, 06-Nov-94 08:49:37 GMT', 'Sun Nov  6 08:49:37 1994'];
  for (const value of ['7', ...dates]) expect(retryAfterMs(value, 'Sun, 06 Nov 1994 08:49:30 GMT')).toBe(7000);
  expect([retryAfterMs(dates[0]), retryAfterMs('soon'), retryAfterMs()]).toEqual([0, undefined, undefined]);
});

it('waits as long as Retry-After asks, and fails at once if the run has not that long', async () => {
  const retrying = (url: string) => chain(node('call', 'http.request', { url }, { retry: { max_attempts: 2 } }));
  const busy = await answering(429, { 'retry-after': '120' });
  const runId = await start(admin, retrying(busy.url));
  await runOnce(admin, runId, ({ steps }) => steps[0]?.error);
  server.advance(100_000);
  await server.appliance.workflows.upkeep.run();
  expect((await readRun(admin, runId)).steps).toMatchObject([{ attempts: 1, status: 'running' }]);
  server.advance(20_000);
  expect((await ended(admin, runId)).steps).toMatchObject([{ attempts: 2 }]);

  const away = await answering(503, { 'retry-after': '3600' });
  expect((await run(admin, retrying(away.url))).error).toContain('asked for a wait of 3600 s');
  expect(away.received).toHaveLength(1);
});

it.each([
  ['It is {{ 20 + 1 }} degrees', { text: 'It is 21 degrees' }],
  ['{{ [1, 2] }}', { value: [1, 2] }],
])('takes %s as the details of an alert', async (details, stored) => {
  const { output } = await run(admin, chain(node('tell', 'alert', { message: 'Warm', details })));
  expect((await admin.get(`/api/alerts/${output.alertId}`)).body.details).toMatchObject(stored);
});
