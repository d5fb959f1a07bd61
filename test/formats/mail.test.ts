import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { attachment, binHex, mail, multipart, tnef, uuencode } from '../support/carriers.js';
import { mutationsOf } from '../support/mutations.js';
import { unpacked } from '../support/unpacked.js';

const DATA = Buffer.from(Array.from({ length: 140 }, (_, byte) => byte));
const NESTED = mail(multipart([multipart(['\r\nHello'], 'next-inner'), attachment(DATA)]));
/** Two references into the preset text, a literal, and the end mark. */
const COMPRESSED_RTF = Buffer.from('\0\0\0\0\0\0\0\0LZFu\0\0\0\0\x0b\x00\x03\x0c\xc1}\x0d\x80', 'latin1');

describe('MIME', () => {
  test.each([
    ['CRLF', NESTED],
    ['LF', NESTED.replaceAll('\r\n', '\n')],
    ['CR', NESTED.replaceAll('\r\n', '\r')],
    ['a byte order mark and a blank line', `\ufeff\r\n${NESTED}`],
    ['UTF-16', Buffer.from(`\ufeff${NESTED}`, 'utf-16le')],
    ['no closing delimiter', NESTED.replace('--next--', '')],
    ['foreign characters in base64', NESTED.replace('AAEC', 'A-A_E!C')],
    ['padding inside base64', NESTED.replace('AAEC', 'AA==AQI=')],
  ])('is read with %s', async (_, message) => {
    expect(await unpacked(message, 'a.eml')).toMatchObject({
      members: [
        ['subject', Buffer.from('Hello')],
        ['body.txt', Buffer.from('Hello')],
        ['file.bin', DATA],
      ],
      gaps: [],
    });
  });

  test.each([
    ['filename=plain.exe', 'plain.exe'],
    ['filename="a;\\"b\\".exe"', 'a;"b".exe'],
    ['filename="=?utf-8?B?R3LDvA==?= =?iso-8859-1?Q?=DFe_1.exe?="', 'Grüße 1.exe'],
    ["filename*1=.exe; filename*0*=utf-8''%E6%97%A5", '日.exe'],
    ['filename="Grüße.exe"', 'Grüße.exe'],
  ])('decodes %s', async (parameters, name) => {
    expect((await unpacked(mail(attachment(DATA, parameters)))).members.at(-1)).toEqual([name, DATA]);
  });

  test.each([
    ['koi8-r', 'quoted-printable', '=C4=C1 sp=\r\nlit', 'да split'],
    ['utf-7', '7bit', '+AGgAaQ- there, friend', 'hi there, friend'],
    ['no-such-charset', '8bit', 'Grüße', 'Grüße'],
  ])('decodes a body in %s', async (charset, encoding, body, text) => {
    const entity = `Content-Type: text/plain; charset=${charset}\r\nContent-Transfer-Encoding: ${encoding}\r\n\r\n${body}`;
    expect((await unpacked(mail(entity))).texts).toContainEqual(['body.txt', text]);
  });

  test.each([
    ['encrypted', multipart(['\r\nVersion: 1']).replace('mixed', 'encrypted')],
    ['encrypted', 'Content-Type: application/pkcs7-mime; smime-type=enveloped-data\r\n\r\nMIAG'],
    ['split message', 'Content-Type: message/partial; number=1\r\n\r\npart'],
    ['disagree', `Content-Transfer-Encoding: 7bit\r\n${attachment(DATA)}`],
    [
      'nested',
      Array.from({ length: 40 }).reduce<string>((inner, _, depth) => multipart([inner], `b${depth}`), '\r\nx'),
    ],
  ])('says "%s" of what it cannot read', async (reason, entity) => {
    expect((await unpacked(mail(entity))).gaps).toEqual([expect.stringContaining(reason)]);
  });

  test('a mailbox is split at separators only', async () => {
    const separator = 'From ada Mon Jan  1 10:00:00 2024\n';
    const [first, second] = [mail('\r\nFrom here on\nNote: none'), mail('\r\nsecond')];
    expect((await unpacked(`${separator}${first}\n${separator}${second}`)).texts).toEqual([
      ['message-1.eml', first],
      ['message-2.eml', second],
    ]);
  });
});

describe('other encodings', () => {
  test.each([
    ['uuencode', `See below.\n${uuencode('file', DATA)}Bye`],
    ['uuencode with CRLF and stripped spaces', uuencode('file', DATA).replaceAll('`', ' ').replace(/ *\n/g, '\r\n')],
    ['uuencode in base64', `begin-base64 644 file\n${DATA.toString('base64')}\n====\n`],
    ['BinHex', binHex('file', DATA)],
    ['TNEF', tnef('file', DATA)],
  ])('%s', async (_, content) => {
    expect(await unpacked(content)).toMatchObject({ members: [['file', DATA]], gaps: [] });
  });

  test('text that only speaks of them holds nothing', async () => {
    const text = 'begin 644 name\nthen come the lines\n(This file must be converted with BinHex 4.0) is the notice.';
    expect(await unpacked(text)).toMatchObject({ members: [], gaps: [] });
  });

  test('TNEF gives its compressed body, and says when it is cut', async () => {
    expect((await unpacked(tnef('file', DATA, COMPRESSED_RTF))).texts[0]).toEqual(['body.rtf', '{\\rtf\\tx}']);
    expect((await unpacked(tnef('file', DATA).subarray(0, 90))).gaps).toEqual(['it is cut short']);
  });
});

test.each([
  ['MIME', [NESTED, mail(attachment(DATA, "filename*0*=utf-8''%41; filename*1=b"), '=?utf-7?Q?+AGg-?=')]],
  ['uuencode and BinHex', [uuencode('file', DATA), binHex('file', DATA)]],
  ['TNEF', [tnef('file', DATA, COMPRESSED_RTF)]],
])('damaged %s stays within the budget', (_, samples) =>
  fc.assert(
    fc.asyncProperty(mutationsOf(...samples), async (bytes) => {
      const { members } = await unpacked(bytes, '', 4096);
      return members.every(([, data]) => data.length <= 4096);
    }),
  ),
);
