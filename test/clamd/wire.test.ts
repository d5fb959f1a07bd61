import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Refusal } from '../../src/base/errors.js';
import { COMMAND_NAMES } from '../../src/server/clamd/commands.js';
import { MAX_COMMAND_BYTES, WireReader } from '../../src/server/clamd/wire.js';
import { chunk, cut, joined, lengthOf } from '../support/clamd.js';

const MAX_BYTES = 1000;

function readerOf(packets: (string | Buffer)[]) {
  const left = packets.map((packet) => Buffer.from(packet));
  return new WireReader(async () => left.shift());
}

async function contentOf(reader: WireReader) {
  const pieces: Buffer[] = [];
  for await (const piece of reader.content(MAX_BYTES)) pieces.push(piece);
  return Buffer.concat(pieces);
}

async function readAll(packets: (string | Buffer)[]) {
  const reader = readerOf(packets);
  const read = [];
  for (let command = await reader.command(); command; command = await reader.command()) {
    const { name, terminator, isDelimited } = command;
    read.push({ name, terminator, content: name === 'INSTREAM' && isDelimited ? await contentOf(reader) : undefined });
  }
  return read;
}

const packetSizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const chunks = fc.array(fc.uint8Array({ minLength: 1, maxLength: 60 }), { maxLength: 6 });
const request = fc
  .record({
    name: fc.constantFrom('INSTREAM', 'INSTREAM', ...COMMAND_NAMES),
    framing: fc.constantFrom(['z', '\0'], ['n', '\n'], ['n', '\r\n'], ['', '\n'], ['', '\r\n']),
    chunks,
  })
  // Bare, and cut after the shorter command that they start with, these are that command. So it is for clamd too.
  .filter(({ name, framing }) => framing[0] !== '' || !/^(VERSION|DETSTATS)./.test(name));

it('reads the same commands and content wherever the packets are cut', () =>
  fc.assert(
    fc.asyncProperty(fc.array(request, { maxLength: 8 }), packetSizes, async (requests, sizes) => {
      const wire = requests.flatMap(({ name, framing: [prefix, end], chunks }) => [
        prefix + name + end,
        ...(name === 'INSTREAM' ? [...chunks.map(chunk), lengthOf(0)] : []),
      ]);
      expect(await readAll(cut(joined(...wire), sizes))).toEqual(
        requests.map(({ name, framing, chunks }) => ({
          name,
          terminator: framing[0] === 'z' ? '\0' : '\n',
          content: name === 'INSTREAM' ? Buffer.concat(chunks) : undefined,
        })),
      );
    }),
  ));

it('never takes a stream that was cut short for a whole one', () =>
  fc.assert(
    fc.asyncProperty(chunks, fc.nat(), packetSizes, async (content, end, sizes) => {
      const wire = joined(...content.map(chunk), lengthOf(0));
      const reader = readerOf(cut(wire.subarray(0, end % wire.length), sizes));
      await expect(contentOf(reader)).rejects.toMatchObject({ status: 400 });
    }),
  ));

it('ends or refuses on any bytes, and hands on no more than the limit', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 20 }),
    fc.constantFrom('z', 'n', '\0', '\n', '\r', 'zINSTREAM\0', ...COMMAND_NAMES),
    fc.nat(2 * MAX_BYTES).map(lengthOf),
    fc.nat(MAX_BYTES).map((size) => chunk(Buffer.alloc(size))),
  );
  return fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 12 }), packetSizes, async (pieces, sizes) => {
      const read = await readAll(cut(joined(...pieces), sizes)).catch((error) => {
        expect(error).toBeInstanceOf(Refusal);
        return [];
      });
      for (const { content } of read) expect(content?.length ?? 0).toBeLessThanOrEqual(MAX_BYTES);
    }),
  );
});

it('takes a bare command with no terminator without waiting for more', async () => {
  const packets = [Buffer.from('PI'), Buffer.from('NG')];
  const reader = new WireReader(async () => packets.shift() ?? expect.unreachable('It waited for more.'));
  expect(await reader.command()).toMatchObject({ name: 'PING', terminator: '\n' });
});

it('allows content up to the limit, and refuses more on the length alone', async () => {
  const full = chunk(Buffer.alloc(MAX_BYTES));
  expect(await contentOf(readerOf([full, lengthOf(0)]))).toHaveLength(MAX_BYTES);
  await expect(contentOf(readerOf([full, lengthOf(1)]))).rejects.toMatchObject({ status: 413 });
  await expect(contentOf(readerOf([lengthOf(0xffff_ffff)]))).rejects.toMatchObject({ status: 413 });
});

it('refuses a command that does not end', async () => {
  await expect(readAll(['z'.padEnd(MAX_COMMAND_BYTES, 'A')])).rejects.toThrow('A command has at most 8 KB.');
});
