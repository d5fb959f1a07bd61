import fc from 'fast-check';
import { createContent, parseElf, parsePe } from 'sallyport/formats';
import { describe, expect, it } from 'vitest';
import {
  countBytes,
  entropyOfCounts,
  extractStrings,
  extractWideStrings,
  LiteralMatcher,
  measureBytes,
} from '#formats';
import { mutationsOf } from '../support/mutations.js';
import { buildElf, buildPe } from '../support/programs.js';

const pe = (sketch) => parsePe(createContent(buildPe(sketch)))!;
const elf = (sketch) => parseElf(createContent(buildElf(sketch)))!;
/** Small parts, so that mutations land in the tables. */
const TINY = [{ name: '.text', access: 'rx', fill: Buffer.of(1) }];

describe('PE', () => {
  it.each([false, true])('reads the tables (64-bit: %s)', (is64Bit) => {
    const imports = { 'USER32.dll': ['MessageBoxW', 7], 'WS2_32.dll': [4, 23] };
    const file = pe({ is64Bit, imports, exports: ['Start'], resource: Buffer.alloc(100), overlay: 'plain' });
    expect(file).toMatchObject({
      headers: { is64Bit, imageBase: 0x400000 },
      entrySection: { name: '.text', executable: true, writable: false, entropy: 3 },
      imports: [
        { library: 'USER32.dll', functions: ['MessageBoxW', 7] },
        { library: 'WS2_32.dll', functions: ['connect', 'socket'] },
      ],
      exports: ['Start'],
      resources: [{ type: 10, size: 100 }],
      hasRelocations: true,
      overlayOffset: file.sections.at(-1)!.fileEnd,
      authenticode: undefined,
      defects: new Set(),
    });
  });

  it('reads .NET metadata', () => {
    const sketch = { dotNetTypes: ['Program'], dotNetMembers: ['Console::WriteLine'], nativeCalls: ['Beep'] };
    expect(pe(sketch).dotNet).toEqual({
      readable: true,
      types: ['Program'],
      members: ['System.Console::WriteLine'],
      nativeCalls: [{ library: 'kernel32.dll', name: 'Beep' }],
    });
  });

  it('reads a signature and checks its digest', () => {
    const certificates = [{ selfIssued: true }, { selfIssued: false }];
    expect(pe({ signature: 'matching' }).authenticode).toMatchObject({
      signatures: [{ certificates, hasProgramName: false, timestamp: Date.UTC(2024, 0) / 1000 }],
      digestMatches: true,
    });
    expect(pe({ signature: 'stale' }).authenticode?.digestMatches).toBe(false);
  });

  it('tells a cut file from one that is no PE', () => {
    expect(parsePe(createContent(buildPe().subarray(0, 4000)))?.defects).toContain('section-ends-outside-file');
    expect(parsePe(createContent(buildPe().subarray(0, 160)))).toBeUndefined();
  });

  it('survives damage', () => {
    const full = { parts: TINY, imports: ['Beep', 3], exports: ['Start'], resource: Buffer.of(1) };
    const samples = [
      { ...full, is64Bit: true },
      { ...full, signature: 'matching' },
      { parts: TINY, imports: [], dotNetMembers: ['A::B'], nativeCalls: ['C'] },
    ];
    fc.assert(
      fc.property(mutationsOf(...samples.map(buildPe)), (bytes) => {
        expect(parsePe(createContent(bytes))?.overlayOffset ?? 0).toBeLessThanOrEqual(bytes.length);
      }),
    );
  });
});

describe('ELF', () => {
  const layouts = [false, true].flatMap((is64Bit) => [false, true].map((bigEndian) => ({ is64Bit, bigEndian })));

  it.each(layouts)('reads the tables (%o)', (layout) => {
    expect(elf({ ...layout, imports: ['read', 'write'], overlay: 'plain' })).toMatchObject({
      ...layout,
      kind: 'executable',
      entrySegment: { executable: true, writable: false, entropy: 3 },
      sections: [{ name: '' }, { name: '.dynstr' }],
      interpreter: '/lib/ld-linux.so.2',
      libraries: ['libc.so.6'],
      imports: ['read', 'write'],
      overlayOffset: buildElf({ ...layout, imports: ['read', 'write'] }).length,
      defects: new Set(),
    });
  });

  it('finds the imports without a section table, and behind a false identification', () => {
    expect(elf({ imports: ['ptrace'], patch: { 4: [1, 2], 40: [0, 0, 0, 0] } })).toMatchObject({
      imports: ['ptrace'],
      sections: [],
      defects: new Set(['false-identification']),
    });
  });

  it('survives damage', () => {
    const samples = layouts.map((layout) => buildElf({ ...layout, parts: TINY, imports: ['read'] }));
    fc.assert(
      fc.property(mutationsOf(...samples), (bytes) => {
        expect(parseElf(createContent(bytes))?.overlayOffset ?? 0).toBeLessThanOrEqual(bytes.length);
      }),
    );
  });
});

describe('bytes and strings', () => {
  const pieces = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.string().map((text) => Buffer.from(text)),
    fc.string().map((text) => Buffer.from(text, 'utf16le')),
  );
  const mixed = fc.array(pieces).map((list) => Buffer.concat(list));
  const lines = (matches: string[] | null) => (matches ?? []).map((match) => `${match}\n`).join('');

  it('extracts the strings that a regular expression finds', () => {
    fc.assert(
      fc.property(mixed, (bytes) => {
        const text = bytes.toString('latin1');
        expect(extractStrings(createContent(bytes)).toString()).toBe(lines(text.match(/[ -\x7f]{5,}/g)));
        const wide = lines(text.match(/(?:[ -\x7f]\0){5,}/g)).replaceAll('\0', '');
        expect(extractWideStrings(createContent(bytes)).toString()).toBe(wide);
      }),
    );
  });

  it('extracts the strings that cross from one window into the next', () => {
    const padding = fc.tuple(fc.integer({ min: 32_740, max: 32_775 }), fc.constantFrom('\0', 'x'));
    fc.assert(
      fc.property(padding, mixed, ([length, filler], rest) => {
        const bytes = Buffer.concat([Buffer.alloc(length, filler), rest]);
        const expected = lines(bytes.toString('latin1').match(/[ -\x7f]{5,}/g));
        expect(extractStrings(createContent(bytes)).toString()).toBe(expected);
      }),
      { numRuns: 400 },
    );
  });

  // A few literals of three bytes or more have a kernel of their own.
  it.each([
    ['ab', 'bab', 'b-a'.repeat(9), '@['],
    ['ab-', 'bab', 'b-a'.repeat(9), 'a@['],
  ])('finds %s and others in order across windows and batches, and stops when told', (...literals) => {
    const text = `${'aB-Ab'.repeat(9000)}${'B-a'.repeat(9000)}\`{€ab`;
    const expected = Array.from({ length: text.length + 1 }, (_, end) =>
      literals.flatMap((literal, index) =>
        text.slice(Math.max(0, end - literal.length), end).toLowerCase() === literal ? [end * 4 + index] : [],
      ),
    ).flat();
    const matcher = new LiteralMatcher(literals);
    for (const input of [text, Buffer.from(text, 'latin1')]) {
      const found: number[] = [];
      expect(matcher.scan(input, (literal, end) => found.push(end * 4 + literal))).toBe(false);
      expect(found.map((hit) => hit >> 2)).toEqual(expected.map((hit) => hit >> 2));
      expect(found.sort((a, b) => a - b)).toEqual(expected);
    }
    let calls = 0;
    expect(matcher.scan(text, () => ++calls === 3)).toBe(true);
    expect(calls).toBe(3);
  });

  it('measures the entropy of any range', () => {
    const bytes = buildPe({ overlay: 'random' });
    const statistics = measureBytes(createContent(bytes));
    fc.assert(
      fc.property(fc.nat(30_000), fc.nat(30_000), (start, end) => {
        const counts = new Uint32Array(256);
        for (const byte of bytes.subarray(start, end)) counts[byte]++;
        expect(statistics.entropy(start, end)).toBeCloseTo(entropyOfCounts(counts), 9);
      }),
    );
  });

  it('counts bytes, and high nibbles by the kilobyte', () => {
    const run = fc.tuple(fc.nat(6000), fc.oneof(fc.constant([0]), fc.array(fc.nat(255), { minLength: 1 })));
    fc.assert(
      fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
        const bytes = Buffer.concat(runs.map(([length, fill]) => Buffer.alloc(length, Buffer.from(fill))));
        const [histogram, nibbles] = [new Uint32Array(256), new Uint16Array(Math.ceil(bytes.length / 1024) * 16)];
        bytes.forEach((byte, at) => {
          histogram[byte]++;
          nibbles[(at >> 10) * 16 + (byte >> 4)]++;
        });
        const statistics = measureBytes(createContent(bytes));
        expect([countBytes(bytes), statistics.histogram]).toEqual([histogram, histogram]);
        expect(statistics.nibblesByKilobyte).toEqual(nibbles);
        expect(statistics.entropy(0, Infinity)).toBe(entropyOfCounts(histogram));
      }),
    );
  });

  it('finds a literal with letters outside ASCII as it is written', () => {
    expect(new LiteralMatcher(['\xd0\xcfA']).scan(Buffer.from('\xd0\xcfa', 'latin1'), () => true)).toBe(true);
  });

  it.each([2, 3])('finds every occurrence of every literal of %i bytes or more, in any case', (shortest) => {
    const word = (minLength: number, maxLength: number) =>
      fc.string({ unit: fc.constantFrom(...'abAB-'), minLength, maxLength });
    fc.assert(
      fc.property(fc.array(word(shortest, 10), { maxLength: 30 }), word(0, 200), (literals, text) => {
        const found = new Set();
        new LiteralMatcher(literals).scan(Buffer.from(text), (literal, end) => found.add(`${literal}@${end}`));
        const expected = literals.flatMap((literal, index) =>
          [...text.matchAll(new RegExp(`(?<=${literal})`, 'gi'))].map((match) => `${index}@${match.index}`),
        );
        expect(found).toEqual(new Set(expected));
      }),
    );
  });
});
