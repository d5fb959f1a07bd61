import { hash } from 'node:crypto';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { MAX_PIECES } from '../../src/server/icap/forms.js';
import { zip } from '../support/archives.js';
import { joined } from '../support/clamd.js';
import { EICAR } from '../support/eicar.js';
import { icapServer } from '../support/icap.js';

const NAME = 'EICAR_Test_File';
const INCOMPLETE = 'Heuristics.Sallyport.Incomplete';
const NOTE = Buffer.from('An ordinary note.');
const ZIP = zip({ 'eicar.com': EICAR });

/** One frame with one raw block, of under 256 bytes. */
const zstd = (bytes: Buffer) =>
  joined(Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0x20, bytes.length, (bytes.length << 3) | 1, bytes.length >> 5, 0), bytes);

let server: Awaited<ReturnType<typeof icapServer>>;
beforeAll(async () => {
  server = await icapServer({ engines: ['signatures', 'archives', 'phishing'] });
});

describe('an encoded body', () => {
  const outcome = (encoding: string, body: Buffer) => server.outcome(body, { http: { 'Content-Encoding': encoding } });

  it.each([
    ['gzip', gzipSync],
    ['X-GZip', gzipSync],
    ['deflate', deflateSync],
    ['deflate', deflateRawSync],
    ['br', brotliCompressSync],
    ['zstd', zstd],
    ['identity', (bytes: Buffer) => bytes],
    ['br,zstd , identity, gzip', (bytes: Buffer) => gzipSync(zstd(brotliCompressSync(bytes)))],
    ['deflate\r\nContent-Encoding: br', (bytes: Buffer) => brotliCompressSync(deflateSync(bytes))],
  ])('in %j is judged and recorded as its content', async (encoding, encode) => {
    expect(await outcome(encoding, encode(EICAR))).toBe(NAME);
    expect((await server.history()).scans[0].fileHash).toBe(hash('sha256', EICAR));
    for (const body of [NOTE, Buffer.alloc(0)]) expect(await outcome(encoding, encode(body))).toBe(204);
  });

  it.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
    ['zstd', zstd],
  ])('in %s is not clean when it is cut short, falsely labelled or followed by more', async (encoding, encode) => {
    expect(await outcome(encoding, encode(NOTE).subarray(0, 12))).toBe(INCOMPLETE);
    expect(await outcome(encoding, NOTE)).toBe(INCOMPLETE);
    expect(await outcome(encoding, joined(encode(NOTE), EICAR))).not.toBe(204);
  });

  it('is not clean in an unknown encoding, or in too many', async () => {
    for (const encoding of ['compress', 'dcb', 'constructor', 'gzip,'.repeat(6)]) {
      expect(await outcome(encoding, NOTE)).toBe(INCOMPLETE);
      expect(await outcome(encoding, EICAR)).toBe(NAME);
    }
  });
});

describe('a form', () => {
  const part = (parameters: string, content: string | Buffer, more = '') =>
    joined(`--b\r\nContent-Disposition: form-data; ${parameters}\r\n${more}\r\n`, content, '\r\n');
  const file = (name: string, content: string | Buffer, more?: string) =>
    part(`name="f"; filename="${name}"`, content, more);
  const field = (content: string | Buffer) => part('name="t"', content);
  const form = (...parts: Buffer[]) => joined(...parts, '--b--\r\n');
  const MULTIPART = 'multipart/form-data; boundary=b';
  const URL_ENCODED = 'application/x-www-form-urlencoded; charset=UTF-8';
  const post = (body: string | Buffer, type = MULTIPART, http = {}) =>
    server.outcome(body, { method: 'REQMOD', http: { 'Content-Type': type, ...http } });
  const escaped = (bytes: Buffer) => bytes.toString('hex').replace(/../g, '%$&');

  it('has each file scanned under its own name and hash', async () => {
    expect(await post(form(file('C:\\Users\\ann\\naïve.txt', NOTE), file('', ''), file('b.zip', ZIP)))).toBe(NAME);
    expect((await server.history()).scans.slice(0, 2)).toMatchObject([
      { filename: 'b.zip', fileHash: hash('sha256', ZIP) },
      { filename: 'naïve.txt', threatLevel: 'Clean' },
    ]);
  });

  it.each([
    ['a field', form(field('x'), field(EICAR), field('y'))],
    ['a binary field', form(field(ZIP))],
    ['base64', form(file('a', ZIP.toString('base64'), 'Content-Transfer-Encoding: base64\r\n'))],
    ['a data: URI', form(field(`data:application/zip;base64,${ZIP.toString('base64')}`))],
    ['the preamble', joined(EICAR, '\r\n', form(file('a', NOTE)))],
    ['the epilogue', joined(form(file('a', NOTE)), EICAR)],
    ['a part with no end', file('a', EICAR)],
    ['lines that end in LF', Buffer.from(String(form(file('a', EICAR))).replaceAll('\r', ''))],
    [
      'a nested part',
      form(
        part(
          'name="n"',
          String(form(file('a', EICAR))).replaceAll('--b', '--c'),
          'Content-Type: multipart/mixed; boundary=c\r\n',
        ),
      ),
    ],
    ["a part's headers", joined('--b\r\nX: ', EICAR, '\r\n\r\n\r\n--b--')],
    ['a body that is no multipart', ZIP],
  ])('is stopped for %s', async (_place, body) => {
    expect(await post(body)).toBe(NAME);
    expect(await post(gzipSync(body), 'Multipart/Form-Data; Boundary="b"', { 'Content-Encoding': 'gzip' })).toBe(NAME);
  });

  it('is not clean when servers would split it differently, or it has too many files', async () => {
    expect(await post(form(file('a', 'x\n--b\nX: hidden\n\ny')))).toBe(INCOMPLETE);
    expect(await post(form(...Array(MAX_PIECES + 1).fill(file('a', 'x')), file('b', EICAR)))).toBe(INCOMPLETE);
  });

  it('is opened when it is URL-encoded, and scanned whole when it only says so', async () => {
    const bodies = [
      new URLSearchParams({ a: '1', b: String(EICAR), c: '2' }).toString(),
      `a=${escaped(ZIP)}`,
      `a=two words&b=${escaped(ZIP)}`,
      escaped(EICAR).concat('='),
      EICAR,
      ZIP,
    ];
    for (const body of bodies) expect(await post(body, URL_ENCODED), String(body)).toBe(NAME);
    for (const body of ['q=100%+sure&&=&x', '{"a": 1}', '=']) expect(await post(body, URL_ENCODED)).toBe(204);
  });

  it('leaves no hash from which a password could be guessed', async () => {
    for (const _time of [1, 2]) await post('password=hunter2', URL_ENCODED);
    const [second, first] = (await server.history()).scans;
    expect([first.filename, first.fileHash === second.fileHash]).toEqual(['form', false]);
  });

  it('leaves its files in the quarantine, but not its passwords', async () => {
    await server.setProfile({ quarantineUploads: true });
    expect(await post(`password=hunter2&${'a=b&'.repeat(60_000)}`, URL_ENCODED)).toBe(INCOMPLETE);
    expect(await post(form(field('hunter2'), file('a.com', EICAR)))).toBe(NAME);
    expect((await server.admin.get('/api/files?status=held')).body.files).toMatchObject([{ filename: 'a.com' }]);
    await server.setProfile({ quarantineUploads: false });
  });

  it("has the profile's types tested on its files, and not on its fields", async () => {
    await server.setProfile({ allowedTypes: ['zip'] });
    expect(await post(form(field('A title'), file('a.zip', zip({ 'a.txt': NOTE }))))).toBe(204);
    expect(await post(form(field('A title'), file('a.zip', NOTE)))).toBe('Sallyport.Rejected.FileType');
    await server.setProfile({ allowedTypes: [] });
  });
});

it.each([
  [204, 'bytes 0-16/17', 'application/pdf', 'a.pdf'],
  [INCOMPLETE, 'bytes 0-16/99', 'application/octet-stream', 'a.exe'],
  [INCOMPLETE, 'bytes 82-98/*', 'text/plain', 'a.mp4'],
  [204, 'bytes 82-98/99', 'video/mp4', 'watch'],
  [204, 'bytes 82-98/99', 'binary/octet-stream', 'a.m4s'],
])('gives %s for the range %s of %s', async (outcome, range, type, name) => {
  const exchange = {
    url: `http://files.example/${name}`,
    status: '206 Partial Content',
    http: { 'Content-Range': range, 'Content-Type': type },
  };
  expect(await server.outcome(NOTE, exchange)).toBe(outcome);
  expect(await server.outcome(EICAR, exchange)).toBe(NAME);
});

it("passes a site's own login page, and stops one that sends the password elsewhere", async () => {
  const page = '<!doctype html><form action="https://login.bank.com/in"><input type="password" name="p"></form>';
  const http = { 'Content-Type': 'text/html' };
  expect(await server.outcome(page, { http, url: 'https://www.bank.com/' })).toBe(204);
  expect(await server.outcome(page, { http, url: 'https://www.other.com/' })).toBe(
    'Heuristics.Sallyport.password-form',
  );
});
