// Damaged copies of valid files, for parsers' property tests:
//   fc.assert(fc.property(mutationsOf(sample), (bytes) => void parse(bytes)));
// Pass neither `seed` nor `numRuns`, so that `npm run fuzz` can set them.
import fc from 'fast-check';

const MAX_EDITS = 8;
const EDGE_BYTES = 128;
const BOUNDARY_WORDS = [
  0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0xffff, 0x10000, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff,
];

type Edit =
  | { kind: 'byte'; at: number; value: number }
  | { kind: 'word'; at: number; value: number; bigEndian: boolean }
  | { kind: 'drop' | 'repeat'; at: number; length: number }
  | { kind: 'truncate'; at: number };

function editsFor(size: number): fc.Arbitrary<Edit> {
  const last = Math.max(0, size - 1);
  const nearStart = fc.nat(Math.min(last, EDGE_BYTES));
  // Headers and trailers hold most of a format's structure.
  const at = fc.oneof(
    { arbitrary: fc.noBias(fc.nat(last)), weight: 3 },
    nearStart,
    nearStart.map((distance) => last - distance),
  );
  const word = fc.constantFrom(...BOUNDARY_WORDS);
  return fc.oneof(
    { arbitrary: fc.record({ kind: fc.constant('byte' as const), at, value: fc.nat(255) }), weight: 5 },
    {
      arbitrary: fc.record({ kind: fc.constant('word' as const), at, value: word, bigEndian: fc.boolean() }),
      weight: 4,
    },
    fc.record({ kind: fc.constantFrom('drop' as const, 'repeat' as const), at, length: fc.nat(64) }),
    fc.record({ kind: fc.constant('truncate' as const), at }),
  );
}

function apply(bytes: Buffer, edit: Edit): Buffer {
  switch (edit.kind) {
    case 'byte':
      bytes[edit.at] = edit.value;
      return bytes;
    case 'word':
      if (edit.at + 4 <= bytes.length) bytes[edit.bigEndian ? 'writeUInt32BE' : 'writeUInt32LE'](edit.value, edit.at);
      return bytes;
    case 'drop':
      return Buffer.concat([bytes.subarray(0, edit.at), bytes.subarray(edit.at + edit.length)]);
    case 'repeat':
      return Buffer.concat([bytes.subarray(0, edit.at + edit.length), bytes.subarray(edit.at)]);
    case 'truncate':
      return bytes.subarray(0, edit.at);
  }
}

/** One of `samples` after a few edits: bytes and words overwritten, ranges dropped or repeated, the end cut off. */
export function mutationsOf(...samples: (Uint8Array | string)[]): fc.Arbitrary<Buffer> {
  return fc.oneof(
    ...samples.map((sample) =>
      fc
        .array(editsFor(Buffer.byteLength(sample)), { minLength: 1, maxLength: MAX_EDITS })
        .map((edits) => edits.reduce<Buffer>(apply, Buffer.from(sample))),
    ),
  );
}
