import fc from 'fast-check';
import { expect, it } from 'vitest';
import { chunkOf, requestOf } from '../../bench/icap/client.js';
import { Refusal } from '../../src/base/errors.js';
import { Body } from '../../src/server/icap/body.js';
import { httpMessageOf } from '../../src/server/icap/http-message.js';
import openBody from '../../src/server/icap/open-body.js';
import { IcapReader } from '../../src/server/icap/wire.js';
import { cut, joined } from '../support/clamd.js';
import { mutationsOf } from '../support/mutations.js';

const packetSizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });
const chunks = fc.array(fc.uint8Array({ minLength: 1, maxLength: 40 }), { maxLength: 5 });
const wireOf = (content: Uint8Array[]) =>
  joined(
    requestOf({ body: Buffer.alloc(0) }).first.subarray(0, -5),
    ...content.map(chunkOf),
    '000;a=b\r\nX-Trailer: 1\r\n\r\n',
  );

async function readAll(packets: Buffer[]) {
  const reader = new IcapReader(async () => packets.shift());
  const read = [];
  while (await reader.hasRequest()) {
    const request = await reader.request();
    const pieces = [];
    for await (const piece of new Body(request, reader, () => {}).read()) pieces.push(piece);
    read.push({ message: httpMessageOf(request), bytes: Buffer.concat(pieces) });
  }
  return read;
}

it('reads the same bodies wherever the packets are cut', () =>
  fc.assert(
    fc.asyncProperty(fc.array(chunks, { maxLength: 4 }), packetSizes, async (bodies, sizes) => {
      const read = await readAll(cut(joined(...bodies.map(wireOf)), sizes));
      expect(read.map(({ bytes }) => bytes)).toEqual(bodies.map((content) => Buffer.concat(content)));
    }),
  ));

it('never takes a request that was cut short for a whole one', () =>
  fc.assert(
    fc.asyncProperty(chunks, fc.nat(), packetSizes, async (content, missing, sizes) => {
      const wire = wireOf(content);
      const start = wire.subarray(0, -1 - (missing % (wire.length - 1)));
      await expect(readAll(cut(start, sizes))).rejects.toMatchObject({ status: 400 });
    }),
  ));

it.each([
  ['multipart/form-data; boundary=b', '--b\r\nContent-Disposition: form-data; filename="a"\r\n\r\nOne\r\n--b--\r\n'],
  ['application/x-www-form-urlencoded', 'a=%41+b&c=data:text/plain;base64,QQ=='],
])('opens or refuses any mutation of a request with %s', (type, body) => {
  const sample = requestOf({ method: 'REQMOD', http: { 'Content-Type': type }, body: Buffer.from(body) }).first;
  return fc.assert(
    fc.asyncProperty(mutationsOf(sample), async (wire) => {
      const read = await readAll([Buffer.from(wire)]).catch((error) => {
        expect(error).toBeInstanceOf(Refusal);
        return [];
      });
      for (const { message, bytes } of read) {
        expect(await openBody({ source: { bytes }, message, maxBytes: 1e6, timeoutMs: 1e4 })).toHaveProperty('pieces');
      }
    }),
  );
});
