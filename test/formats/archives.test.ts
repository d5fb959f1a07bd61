import { randomBytes } from 'node:crypto';
import { deflateRawSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ar, tar, zip } from '../support/archives.js';
import { mutationsOf } from '../support/mutations.js';
import { cab, cpio, packed, rar, rpm, zstd } from '../support/other-archives.js';
import { unpacked } from '../support/unpacked.js';

const LONG = Array.from({ length: 3000 }, (_, line) => `line ${line}\n`).join('');
const DATA = Buffer.from('Some data that is long enough not to be taken for padding.');
const FILES = { 'a.txt': 'first', 'b.txt': LONG };
const TEXTS = Object.entries(FILES);
const join = (...pieces: (Buffer | string)[]) => Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
const paxRecord = (text: string) => `${text.length + 2 + String(text.length + 4).length} ${text}\n`;

describe('zip', () => {
  test.each([
    ['plain', zip(FILES)],
    ['zip64', zip(FILES, { zip64: true })],
    ['streamed', zip(TEXTS.map(([name, content]) => ({ name, content, streamed: true })))],
    ['with a folder', zip({ 'folder/': '', ...FILES })],
    [
      'with an entry that the directory hides',
      zip([
        { name: 'a.txt', content: 'first', hidden: true },
        { name: 'b.txt', content: LONG },
      ]),
    ],
    [
      'with only hidden, streamed entries',
      zip(TEXTS.map(([name, content]) => ({ name, content, hidden: true, streamed: true }))),
    ],
    ['after another zip file', join(zip({ 'a.txt': 'first' }).subarray(0, 42), zip({ 'b.txt': LONG }))],
    ['with a false size', zip(TEXTS.map(([name, content]) => ({ name, content, size: 1 })))],
  ])('%s', async (_, archive) => {
    expect(await unpacked(archive)).toMatchObject({ texts: TEXTS, gaps: [] });
  });

  test('reads names in any code page, with backslashes, and twice', async () => {
    const names = [Buffer.from('Gr\x81\xe1e.txt', 'latin1'), '日本\\語.txt', 'same', 'same', 'Main.class/'];
    const { members } = await unpacked(zip(names.map((name) => ({ name, content: 'x' }))));
    expect(members.map(([name]) => name)).toEqual(['Grüße.txt', '日本/語.txt', 'same', 'same', 'Main.class/']);
  });

  test.each([
    ['the comment', zip(FILES, { comment: DATA })],
    ['data after the end', join(zip(FILES), DATA)],
    ['data after a compressed stream', zip([{ name: 'a', content: 'a', compressed: join(deflateRawSync('a'), DATA) }])],
  ])('hands back %s', async (_, archive) => {
    const { members, gaps } = await unpacked(archive);
    expect([members.at(-1), gaps]).toEqual([['(data outside the members)', DATA], []]);
  });

  test.each(['Deflate64', 'BZip2', 'LZMA', 'PPMd', 'XZ'])('unpacks the method %s', async (method) => {
    const { texts, gaps } = await unpacked(await packed(FILES, '-tzip', `-mm=${method}`));
    expect([texts.sort(), gaps]).toEqual([TEXTS, []]);
  });

  test.each([
    ['encrypted', { encrypted: true }],
    ['not supported', { method: 77, compressed: DATA }],
    ['corrupt', { compressed: Buffer.alloc(40, 0xff) }],
    ['corrupt', { crc: 1 }],
    ['size budget', { size: 2 ** 31 }],
  ])('says that a member is %s, and goes on', async (reason, oddity) => {
    const { texts, gaps } = await unpacked(
      zip([
        { name: 'odd', content: DATA, ...oddity },
        { name: 'b', content: 'b' },
      ]),
    );
    expect(gaps).toEqual([expect.stringContaining(reason)]);
    expect(texts).toContainEqual(['b', 'b']);
  });

  test('recovers what precedes a cut or a corrupt block', async () => {
    const cut = await unpacked(zip(FILES).subarray(0, 3000));
    expect(cut.gaps).toHaveLength(2);
    expect(cut.texts).toEqual([TEXTS[0], ['b.txt', expect.stringContaining('line 500\n')]]);

    const open = deflateRawSync(LONG, { finishFlush: 2 });
    const corrupt = await unpacked(zip([{ name: 'b', content: LONG, compressed: join(open, Buffer.alloc(9, 0xff)) }]));
    expect(corrupt).toMatchObject({ texts: [['b', LONG]], gaps: ['it is corrupt'] });
  });

  test('reads only a few of the entries that overlap', async () => {
    const aliases = Array.from({ length: 5000 }, (_, index) => `copy-${index}`);
    const { members, gaps } = await unpacked(zip([{ name: 'a', content: LONG, aliases }]));
    expect([members.length, gaps]).toEqual([17, [expect.stringContaining('overlap')]]);
  });
});

describe('tar', () => {
  test('reads long names, pax records and an archive after the end of the first', async () => {
    const long = `${'folder/'.repeat(30)}file`;
    const first = tar([
      { name: 'folder/', content: '', kind: '5' },
      { name: long, content: 'one' },
      { name: 'pax', content: paxRecord('path=from/pax'), kind: 'x' },
      { name: 'short', content: 'two' },
    ]);
    expect(await unpacked(join(first, tar({ last: 'three' })))).toMatchObject({
      texts: [
        [long, 'one'],
        ['from/pax', 'two'],
        ['last', 'three'],
      ],
      gaps: [],
    });
  });

  test.each([
    [8, [['sparse', 'ab\0\0\0\0cd']], []],
    [100 * 2 ** 30, [['sparse', 'abcd']], [expect.stringContaining('size budget')]],
  ])('fills in a sparse member of %d bytes if it fits', async (size, texts, gaps) => {
    const content = paxRecord(`GNU.sparse.size=${size}`) + paxRecord('GNU.sparse.map=0,2,6,2');
    const archive = tar([
      { name: 'pax', content, kind: 'x' },
      { name: 'sparse', content: 'abcd' },
    ]);
    expect(await unpacked(archive)).toMatchObject({ texts, gaps });
  });

  test('goes on after a corrupt header, and says when it is cut short', async () => {
    const archive = tar({ a: 'a', b: 'b', c: 'c' });
    expect((await unpacked(archive.subarray(0, 1200))).gaps).toEqual(['it is cut short']);
    archive[1030] = 0xff;
    const { texts, gaps } = await unpacked(archive);
    expect([texts.at(-1), gaps]).toEqual([['c', 'c'], ['it is corrupt']]);
  });
});

describe('gzip', () => {
  test('joins its members, and hands back what trails them', async () => {
    expect(await unpacked(join(gzipSync('one '), gzipSync('two'), DATA), 'a.txt.gz')).toMatchObject({
      texts: [
        ['a.txt', 'one two'],
        ['(trailing data)', DATA.toString()],
      ],
      gaps: [],
    });
  });

  test('keeps the content when the checksum is wrong or missing', async () => {
    const start = gzipSync(LONG).subarray(0, -8);
    expect(await unpacked(start, 'a.tgz')).toMatchObject({ texts: [['a.tar', LONG]], gaps: ['it is cut short'] });
    expect(await unpacked(join(start, '12345678'))).toMatchObject({
      texts: [['(content)', LONG]],
      gaps: ['it is corrupt'],
    });
  });
});

const OTHERS: [string, Buffer][] = [
  ['7z', await packed({ file: DATA }, '-t7z')],
  ['xz', await packed({ file: DATA }, '-txz')],
  ['bz2', await packed({ file: DATA }, '-tbzip2')],
  ['zst', zstd(DATA)],
  ['rar', rar('file', DATA)],
  ['cab', cab('file', DATA)],
  ['cpio', cpio('file', DATA)],
  ['a', ar({ '/': 'symbols', 'file/': DATA })],
];

describe('other formats', () => {
  test.each(OTHERS)('%s unpacks, and is a gap when it is cut', async (extension, archive) => {
    expect(await unpacked(archive, `file.${extension}`)).toMatchObject({ members: [['file', DATA]], gaps: [] });
    expect((await unpacked(archive.subarray(0, -20))).gaps).not.toEqual([]);
  });

  test('an RPM gives its scripts and its payload', async () => {
    const payload = gzipSync(cpio('file', DATA));
    expect((await unpacked(rpm('ldconfig', payload))).members).toEqual([
      ['post-install.sh', Buffer.from('ldconfig')],
      ['payload', payload],
    ]);
  });

  test.each([['-t7z'], ['-t7z', '-mhe'], ['-tzip', '-mem=AES256']])(
    '%s %s with a password is a gap',
    async (...switches) => {
      const archive = await packed({ file: DATA }, '-psecret', ...switches);
      const { members, gaps } = await unpacked(archive);
      // The salt is random, and now and then the wrong key yields a few bytes of noise before the decoder gives up.
      expect(gaps[0]).toBe('it is encrypted');
      expect(members).not.toContainEqual(['file', DATA]);
    },
  );

  test('a format that is known but cannot be opened is a gap', async () => {
    expect((await unpacked(join('LZIP\x01', randomBytes(99)))).gaps).toEqual([
      'archives of the type lzip cannot be opened',
    ]);
  });

  test("7-Zip's failure does not become the exit status of the process", async () => {
    await unpacked(cab('file', DATA).subarray(0, 50));
    expect(process.exitCode).toBeUndefined();
  });
});

describe('damaged input', () => {
  const MAX_BYTES = 64 * 1024;
  const survives = async (bytes: Buffer) => {
    const { members } = await unpacked(bytes, '', MAX_BYTES);
    return members.every(([, data]) => data.length <= MAX_BYTES);
  };
  const small = { a: 'first', b: DATA };
  const sparse = ['major=1', 'realsize=9'].map((text) => paxRecord(`GNU.sparse.${text}`)).join('');
  const sis = Buffer.concat([Buffer.from('00000001123a001019040010', 'hex')], 200)
    .fill(1, 18, 21)
    .fill(100, 52, 53);

  test.each([
    [
      'zip',
      [zip(small), zip(small, { zip64: true }), zip([{ name: 'a', content: DATA, streamed: true, hidden: true }])],
    ],
    [
      'tar',
      [
        tar(small),
        tar([
          { name: 'x', content: sparse, kind: 'x' },
          { name: 's', content: '1\n0\n2\n' },
        ]),
      ],
    ],
    ['gzip', [join(gzipSync(DATA), gzipSync(DATA))]],
    ['ar, RPM and SIS', [ar({ '//': 'long-name/\n', '/0': DATA, '#1/4': 'namedata' }), rpm('ldconfig', DATA), sis]],
    ['the formats of 7-Zip', OTHERS.map(([, archive]) => archive)],
  ])('%s', (_, samples) => fc.assert(fc.asyncProperty(mutationsOf(...samples), survives)));
});
