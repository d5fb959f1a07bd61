// The unpacking engines, through the real walk and scoring.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { RULES } from '../../plugins/embedded-files/rules.js';
import { ar, tar, zip } from '../support/archives.js';
import { attachment, GIF, mail, multipart, PNG, tnef, uuencode } from '../support/carriers.js';
import { EICAR } from '../support/eicar.js';
import { compoundFile } from '../support/office.js';
import { cpio, packed, rpm, zstd } from '../support/other-archives.js';
import { deflatedStream, pdf } from '../support/pdf.js';
import { buildPe } from '../support/programs.js';
import { testScanner } from '../support/scanner.js';

const MB = 1024 * 1024;
const engines = ['archives', 'mail', 'embedded-files', 'signatures'];
const scanner = await testScanner({ engines, budgets: { maxUnpackedMb: 24, maxMemberMb: 8, maxMembers: 500 } });
const join = (...pieces: (Buffer | string)[]) => Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
const ZIPPED = zip({ 'eicar.com': EICAR });

test.each([
  ['a.zip', zip({ 'in/b.tgz': gzipSync(tar({ 'c/eicar.com': EICAR })) }), 'in/b.tgz!/b.tar!/c/eicar.com'],
  ['a.docx', zip({ '[Content_Types].xml': '', 'word/document.xml': '', 'word/x': EICAR }), 'word/x'],
  [
    'a.deb',
    ar({ 'debian-binary': '2.0\n', 'data.tar.zst': zstd(tar({ x: ZIPPED })) }),
    'data.tar.zst!/data.tar!/x!/eicar.com',
  ],
  ['a.rpm', rpm('', gzipSync(cpio('x', ZIPPED))), 'payload!/(content)!/x!/eicar.com'],
  ['a.zip', join('Some text before the archive.\n', ZIPPED), 'eicar.com'],
  ['a', join('Some text before the archive.\n', ZIPPED), '(zip at 30)!/eicar.com'],
  ['a', join(Buffer.alloc(300, 0xfe), zip({ x: EICAR }, { offset: 300 })), '(zip at 300)!/x'],
  ['a.zip', ZIPPED.subarray(0, -30), 'eicar.com'],
  [
    'a.zip',
    zip([
      { name: 'locked', content: 'x', encrypted: true },
      { name: 'x', content: EICAR },
    ]),
    'x',
  ],
  [
    'a.eml',
    mail(multipart([attachment(tnef('a.zip', ZIPPED), 'filename=winmail.dat')])),
    'winmail.dat!/a.zip!/eicar.com',
  ],
  ['a.eml', mail(`Content-Transfer-Encoding: base64\r\n\r\n${EICAR.toString('base64')}`), 'body.txt'],
  ['a.eml', mail(`\r\n${uuencode('x', EICAR)}`), 'body.txt!/x'],
  ['a.eml', mail(multipart([attachment(ZIPPED)]).replace('"next"', 'other')), 'file.bin!/eicar.com'],
  ['a.eml', mail(multipart([attachment(ZIPPED)]).replace('boundary=', 'charset=')), 'file.bin!/eicar.com'],
])('a match in %s names its path (%#)', async (name, content, path) => {
  const { safetyScore, findings } = await scanner.file(content, name);
  expect(safetyScore.threatLevel).toBe('Malicious');
  expect(findings).toContainEqual(expect.objectContaining({ rule: 'EICAR_Test_File', path }));
});

test.each([
  ['a tarball', gzipSync(tar({ 'a/readme.txt': 'Hello', 'a/empty': '' }))],
  ['an empty zip file', zip({})],
  ['a mail', mail(multipart(['\r\nHello', attachment(PNG)]))],
])('%s is Clean', async (_, content) => {
  expect((await scanner.file(content, 'file')).safetyScore.threatLevel).toBe('Clean');
});

test('a password means a review, with the member in the note', async () => {
  const { safetyScore } = await scanner.file(await packed({ 'secret.txt': EICAR }, '-tzip', '-psecret'), 'a.zip');
  expect(safetyScore).toMatchObject({
    recommendedAction: 'Review',
    coverageNote: expect.stringContaining('secret.txt: it is encrypted'),
  });
});

describe('budgets', () => {
  const many = (count: number, content: Buffer) =>
    zip(Array.from({ length: count }, (_, index) => ({ name: `${index}`, content })));
  const liar = zip([{ name: 'zeros', content: Buffer.alloc(16 * MB), size: 10 }]);
  const zstdBomb = zstd(Buffer.alloc(0), 800_000);

  test.each([
    ['100 GB of zstd', zstdBomb],
    ['a nest of zip files that lie about their size', many(80, many(80, liar))],
    ['a nest of zstd bombs', many(4, zstdBomb)],
    ['too many members', many(600, Buffer.from('x'))],
    ['too many levels', Array.from({ length: 30 }).reduce<Buffer>((inner) => gzipSync(inner), EICAR)],
  ])('%s stops early and says so', async (_, bomb) => {
    const { safetyScore, work } = await scanner.file(bomb, 'bomb');
    expect(safetyScore).toMatchObject({
      recommendedAction: 'Review',
      coverageNote: expect.stringContaining('Not fully'),
    });
    expect(work.unpackedBytes).toBeLessThanOrEqual(24 * MB);
    expect(work.items).toBeLessThanOrEqual(501);
  });

  test('a bomb does not hide what comes before or after it', async () => {
    const before = gzipSync(tar({ 'a.zip': ZIPPED, zeros: Buffer.alloc(16 * MB) }));
    for (const content of [before, zip({ liar, 'eicar.com': EICAR })]) {
      expect((await scanner.file(content, 'bomb')).safetyScore.threatLevel).toBe('Malicious');
    }
  });
});

describe('the text of a mail', async () => {
  const reader = await testScanner({ engines: ['mail', 'sensitive-data'] });
  const card = ['4929', '4218', '3756', '2097'].join(' ');
  const text = `Please charge my card ${card} today.`;
  const encoded = Buffer.from(text).toString('base64');
  const message = mail(`Content-Transfer-Encoding: base64\r\n\r\n${encoded}`, `=?utf-8?B?${encoded}?=`);

  test('is read only when the profile asks', async () => {
    expect((await reader.file(message, 'a.eml')).findings).toEqual([]);
    const { findings } = await reader.file(message, 'a.eml', { scanText: true });
    expect(findings.map(({ path }) => path)).toEqual(expect.arrayContaining(['subject', 'body.txt']));
  });

  test('is not reported twice when it is pasted in plain', async () => {
    const { findings } = await reader.payload(mail(`\r\n${text}`));
    expect(findings.filter(({ rule }) => rule.includes('card'))).toHaveLength(1);
  });
});

describe.each(RULES)('$id', ({ id, examples }) => {
  const samples: Record<string, Buffer> = {
    png: PNG,
    gif: GIF,
    pe: buildPe(),
    zip: zip({ a: 'a' }),
    php: join('<?php echo "hello"; ?>'),
  };
  const fires = async ([carrier, carried]: readonly [string, string]) => {
    const { findings } = await scanner.file(join(samples[carrier] as Buffer, samples[carried] as Buffer), 'file');
    return findings.some(({ rule }) => rule === id);
  };
  test.each(examples.matching)('fires on %s with %s', async (...example) => expect(await fires(example)).toBe(true));
  test.each(examples.passing)('passes %s with %s', async (...example) => expect(await fires(example)).toBe(false));
});

test('a bomb inside a document is charged like any other, so the next does not get the whole budget again', async () => {
  const small = await testScanner({ engines: ['archives', 'pdf'], budgets: { maxUnpackedMb: 2 } });
  const bomb = pdf({ objects: { 3: deflatedStream('/Type /EmbeddedFile', Buffer.alloc(3 * MB)) } });
  const { safetyScore, work } = await small.file(zip({ 'a.pdf': bomb, 'b.pdf': bomb, 'c.pdf': bomb }));
  expect(safetyScore.coverageNote).toContain('a.pdf!/object-3: it does not unpack within');
  expect(work.unpackedBytes).toBe(2 * MB);
});

test("7-Zip's formats give the same answers one after another, also after one that fails", async () => {
  const [plain, marked] = [await packed({ a: 'Hello' }, '-t7z'), await packed({ b: ZIPPED }, '-t7z')];
  const members = {
    1: plain,
    2: marked,
    3: zstd(Buffer.from('Hello')),
    4: plain.subarray(0, -9),
    5: plain,
    6: zstd(ZIPPED),
  };
  const { findings, safetyScore } = await scanner.file(zip(members));
  const paths = findings.map(({ path }) => path);
  expect(paths).toEqual(expect.arrayContaining(['2!/b!/eicar.com', '6!/(content)!/eicar.com']));
  expect(paths.filter((path) => !/^[26]/.test(path ?? ''))).toEqual([]);
  expect(safetyScore.coverageNote?.match(/\b\d(?=: it)/g)).toEqual(['4']);
});

test("what follows a compound file is carved, and what lies in its streams is left to the streams' reader", async () => {
  const carried = gzipSync(join(EICAR), { level: 0 });
  const file = compoundFile({ Data: join(Buffer.alloc(4096), carried, Buffer.alloc(4096)) });
  expect((await scanner.file(file)).work.items).toBe(1);
  expect((await scanner.file(join(file, gzipSync(ZIPPED)))).safetyScore.threatLevel).toBe('Malicious');
});
