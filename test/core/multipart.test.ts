import { once } from 'node:events';
import busboy from 'busboy';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { boundaryOf, MultipartParser, type PartHead, textOfField } from '../../src/server/multipart.js';

const REFUSED = 'refused';

function parsed(body: Buffer, chunkSize: number) {
  const parts = [];
  let head: PartHead;
  let chunks = [];
  const parser = new MultipartParser('ab', {
    begin(given) {
      head = given;
      chunks = [];
    },
    content: (bytes) => chunks.push(bytes),
    end() {
      const bytes = Buffer.concat(chunks);
      const text = head.filename === undefined ? textOfField(bytes, head) : bytes.toString();
      parts.push([head.name, head.filename, head.mediaType, head.transferEncoding, text]);
    },
  });
  try {
    for (let at = 0; at < body.length; at += chunkSize) parser.write(body.subarray(at, at + chunkSize));
    parser.end();
    return parts;
  } catch (error) {
    expect(error.status).toBe(400);
    return REFUSED;
  }
}

/** What busboy makes of it, provided that it has passed over no part. */
async function reference(body: Buffer) {
  const parts = [];
  const parser = busboy({ headers: { 'content-type': 'multipart/form-data; boundary=ab' }, defParamCharset: 'utf8' });
  parser.on('field', (name, value, { mimeType, encoding }) => parts.push([name, undefined, mimeType, encoding, value]));
  parser.on('file', (name, stream, { filename = '', mimeType, encoding }) => {
    const part = [name, filename, mimeType, encoding, ''];
    parts.push(part);
    stream.on('error', () => {}).on('data', (chunk) => part.push(part.pop() + chunk));
  });
  try {
    await once(parser.on('error', () => {}).end(body), 'close');
  } catch {
    return REFUSED;
  }
  return `\r\n${body}`.split('\r\n--ab').length === parts.length + 2 ? parts : REFUSED;
}

const joined = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((it) => it.join(''));
const mostly = (usual, odd) => fc.oneof({ arbitrary: usual, weight: 12 }, { arbitrary: odd, weight: 1 });
const oddBytes = joined('\r\n--ab', '\r\n', '\r', '--', '\0', ' ', 'x: y');
const content = mostly(joined('\r\n--a', 'b', '\r\n', '\r', '-', 'é', 'x'.repeat(300)), oddBytes);
const disposition = fc.constantFrom(
  'Content-Disposition: form-data; name="file"; filename="a/é.txt"',
  'content-disposition:form-data;\r\n\tname=file; filename*=utf-8\'\'%C3%A9; filename="b"',
  'Content-Disposition: form-data; name="file"; filename=""',
  'Content-Disposition: form-data; name="field"',
  ...['a b;%22.txt', '.', '..', '...', 'c:\\a', 'a/'].map(
    (name) => `Content-Disposition: form-data; name="file"; filename="${name}"`,
  ),
);
const otherHeaders = joined(
  '\r\nContent-Type: application/octet-stream',
  '\r\nContent-Type: Text/HTML; charset=ISO-8859-1',
  '\r\nContent-Type: nonsense',
  '\r\nContent-Transfer-Encoding: Binary',
  `\r\nX-Long: ${'x'.repeat(200)}`,
);
const part = fc
  .tuple(mostly(disposition, oddBytes), mostly(otherHeaders, oddBytes), content)
  .map(([first, others, text]) => `--ab\r\n${first}${others}\r\n\r\n${text}\r\n`);
const body = fc
  .tuple(joined('preamble\r\n'), fc.array(part, { maxLength: 3 }), mostly(fc.constant('--ab--'), oddBytes), content)
  .map((pieces) => Buffer.from(pieces.flat().join('')));

it('reads what busboy reads and passes over no part, wherever the chunks end', async () => {
  let read = 0;
  await fc.assert(
    fc.asyncProperty(body, fc.constantFrom(1, 2, 3, 5, 7, 64, 10_000), async (bytes, chunkSize) => {
      const expected = await reference(bytes);
      const parts = parsed(bytes, chunkSize);
      expect(parts).toEqual(expected === REFUSED ? parsed(bytes, bytes.length + 1) : expected);
      if (parts !== REFUSED) expect(`\r\n${bytes}`.split('\r\n--ab')).toHaveLength(parts.length + 2);
      if (expected !== REFUSED) read++;
    }),
    { numRuns: 1000 },
  );
  expect(read).toBeGreaterThan(300);
});

it.each([
  ['Multipart/Form-Data;BOUNDARY=ab', 'ab'],
  ['multipart/form-data; charset=UTF-8; boundary="a b:=/"', 'a b:=/'],
  ['multipart/form-data; boundary=ab;', 'ab'],
  ['multipart/form-data; boundary=----=_Part_0_1.2', '----=_Part_0_1.2'],
  ['multipart/form-data, boundary=ab/c+d=', 'ab/c+d='],
])('finds the boundary in %s', (contentType, boundary) => {
  expect(boundaryOf(contentType, '')).toBe(boundary);
});

it.each([
  ['filename="a.txt";', 'a.txt'],
  ['FILENAME = "a.txt"', 'a.txt'],
  ['filename="a\x01b"', 'a\x01b'],
  ['filename=\xc3\xa9.txt', 'é.txt'],
  ['filename="caf\xe9.txt"', 'café.txt'],
  ['filename="=?utf-8?B?w6kudHh0?="', 'é.txt'],
  ['filename*="UTF-8\'\'%C3%A9.txt"', 'é.txt'],
  ["filename=\"a\"; filename*=UTF-8''a%20(1)'s.txt", "a (1)'s.txt"],
  ["filename*=shift_jis''%93%FA.txt", '日.txt'],
  ['filename="=?utf-8?Q?=C3=A9?= =?utf-8?Q?.txt?="', 'é.txt'],
  ['filename="a \\"b\\"; c.exe"', 'a "b"; c.exe'],
  ['filename="a.exe"; filename*=UTF-8\'\'', 'a.exe'],
  // Nothing in a name may choose another charset for it, which would take its extension away.
  ['filename="\xc3\xa9\x1b$Bab.exe"', 'é\x1b$Bab.exe'],
  ["filename*=UTF-8''%1B%24Bab.exe", '\x1b$Bab.exe'],
  ['filename="=?utf-8?Q?=1B$Bab.exe?="', '\x1b$Bab.exe'],
  ['filename="=?utf-8?Q?a.pdf=2F?=.exe"', '=?utf-8?Q?a.pdf=2F?=.exe'],
])('reads the name in %j, after a padded boundary', (parameters, name) => {
  const text = `--ab \t\r\nContent-Disposition: form-data; name=file; ${parameters}\r\n\r\nx\r\n--ab--`;
  for (const chunkSize of [1, 1000]) {
    expect(parsed(Buffer.from(text, 'latin1'), chunkSize)).toEqual([['file', name, 'text/plain', '7bit', 'x']]);
  }
});

it.each(['filename="say "hi".exe"', 'filename=a;b.exe', 'filename="a.exe\\"', 'filename=a"b.exe'])(
  'refuses %j, and does not read a part of it',
  (parameters) => {
    const text = `--ab\r\nContent-Disposition: form-data; name=file; ${parameters}\r\n\r\nx\r\n--ab--`;
    expect(parsed(Buffer.from(text), 1000)).toBe(REFUSED);
  },
);

it('does not decode a flood of encoded words', () => {
  const words = '=?gbk?q?a?='.repeat(700);
  const text = `--ab\r\nContent-Disposition: form-data; name="${words}"; filename="${words}"\r\n\r\nx\r\n--ab--`;
  expect(parsed(Buffer.from(text), 1000)).toEqual([[words, words, 'text/plain', '7bit', 'x']]);
});

it("limits a part's headers to 16 KB", () => {
  const withHead = (size: number) =>
    Buffer.from(`--ab\r\n${'Content-Disposition: form-data; name=a\r\nX: '.padEnd(size - 4, 'x')}\r\n\r\n\r\n--ab--`);
  expect(parsed(withHead(16_384), 1000)).toHaveLength(1);
  expect(parsed(withHead(16_385), 1000)).toBe(REFUSED);
});
