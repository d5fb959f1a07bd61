import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { dataOf, newFleet, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const { admin, a, b } = await newFleet(server.admin);
const send = (body: Buffer, encoding: string, path = '/api/entities/message', client: typeof admin = a) =>
  client.send('POST', path, body, { 'content-encoding': encoding });

it.each([
  ['gzip', gzipSync],
  ['X-GZIP', gzipSync],
  ['deflate', deflateSync],
  ['br', brotliCompressSync],
])('takes JSON in %s, up to the limit on its inflated size', async (encoding, compress) => {
  const message = JSON.stringify(publish('é', { dest: 'b' }));
  const ofSize = (bytes: number) => compress(message.padEnd(bytes - 1));
  expect((await send(ofSize(2 * MB), encoding)).status).toBe(200);
  expect((await send(ofSize(2 * MB + 1), encoding)).status).toBe(413);
  expect(dataOf(await b.check())).toEqual(['é']);
  expect((await send(compress(JSON.stringify({ name: encoding })), encoding, '/api/fanouts', admin)).status).toBe(201);
  for (const damaged of [compress(message).subarray(0, -3), Buffer.from(message)]) {
    expect((await send(damaged, encoding)).body.message).toBe(
      `The request body is not valid ${encoding.toLowerCase()}.`,
    );
  }
});

it('names the encodings that it takes', async () => {
  const { status, headers } = await send(Buffer.from('{}'), 'compress');
  expect([status, headers.get('accept-encoding')]).toEqual([415, 'gzip, deflate, br']);
});
