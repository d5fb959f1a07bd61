import fc from 'fast-check';
import mqtt from 'mqtt-packet';
import { expect, it } from 'vitest';
import { encode, PacketReader, ReaderPool } from '../../src/server/mqtt/packets.js';
import { Disconnection } from '../../src/server/mqtt/reasons.js';
import { isTopicFilter, matches } from '../../src/server/mqtt/topics.js';
import { mutationsOf } from '../support/mutations.js';

const pool = new ReaderPool();
const CONNECT = encode({ cmd: 'connect', clientId: 'a', protocolVersion: 5, username: 'key' }, 5);
const publishOf = (payload: string) =>
  encode({ cmd: 'publish', topic: 't', payload, qos: 1, messageId: 1, properties: { topicAlias: 1 } }, 5);

function read(bytes: Buffer, chunkSize: number) {
  const packets: any[] = [];
  const onOversized = (refusal: Error) => {
    throw refusal;
  };
  const reader = new PacketReader(pool, { onPacket: (packet) => packets.push(packet), onOversized });
  try {
    for (let at = 0; at < bytes.length; at += chunkSize) reader.read(bytes.subarray(at, at + chunkSize));
  } finally {
    reader.release();
  }
  return packets;
}

it('reads the same packets however the stream is cut', () => {
  const payloads = fc.array(fc.nat(20_000).map((size) => 'x'.repeat(size % 3 ? size % 200 : size)));
  fc.assert(
    fc.property(payloads, fc.integer({ min: 1, max: 300 }), (texts, chunkSize) => {
      const [, ...packets] = read(Buffer.concat([CONNECT, ...texts.map(publishOf)]), chunkSize);
      expect(packets.map(({ payload }) => String(payload))).toEqual(texts);
    }),
  );
});

it('lets a damaged stream do no more than end its own connection', () => {
  const subscribe = encode({ cmd: 'subscribe', messageId: 2, subscriptions: [{ topic: 'a/#', qos: 1 }] }, 5);
  const sample = Buffer.concat([CONNECT, publishOf('1'), subscribe, publishOf('2')]);
  const whole = read(sample, 1000);
  fc.assert(
    fc.property(mutationsOf(sample), (bytes) => {
      try {
        read(Buffer.from(bytes), 7);
      } catch (error) {
        expect(error).toBeInstanceOf(Disconnection);
      }
      expect(read(sample, 1000)).toEqual(whole);
      expect(pool.bufferedBytes).toBe(0);
    }),
  );
});

it('reads a publish as the library does', () => {
  const fields = { topic: fc.string({ unit: 'grapheme' }), payload: fc.string({ maxLength: 300, size: 'max' }) };
  const flags = {
    qos: fc.nat(2),
    messageId: fc.integer({ min: 1, max: 65_535 }),
    retain: fc.boolean(),
    dup: fc.boolean(),
  };
  fc.assert(
    fc.property(fc.record({ ...fields, ...flags }), fc.constantFrom(4, 5), (given, protocolVersion) => {
      const bytes = encode({ cmd: 'publish', ...given }, protocolVersion);
      const connect = encode({ cmd: 'connect', clientId: 'a', protocolVersion }, protocolVersion);
      const expected: object[] = [];
      mqtt
        .parser({ protocolVersion })
        .on('packet', (packet) => expected.push({ ...packet }))
        .parse(bytes);
      expect(read(Buffer.concat([connect, bytes]), 1000).slice(1)).toEqual(expected);
    }),
  );
});

it('matches topic filters', () => {
  const filters = ['#', 'a/#', 'a/b/#', '+/+', 'a/b', '+', 'a/+/+', 'a/b/', 'A/b', 'a/b/c/#'];
  expect(filters.filter((filter) => matches(filter, 'a/b'))).toEqual(filters.slice(0, 5));
  expect([...filters, '', 'a#', '#/a', 'a/b+', 'a\0'].filter(isTopicFilter)).toEqual(filters);
});
