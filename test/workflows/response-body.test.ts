import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { readBody } from '../../src/workflows/connectors/response-body.js';
import { Mask } from '../../src/workflows/resources/mask.js';

const read = (bytes: Buffer, contentType: string) =>
  readBody(Readable.from([bytes]), contentType, 'auto', new Mask([]));

it.each([
  ['windows-1252', '80209363616fe994', '€ “caoé”'],
  ['"ISO-8859-1"', '80e9', '€é'],
  ['Shift_JIS', '93fa967b', '日本'],
  ['iso-2022-jp', '1b2442467c4b5c1b2842', '日本'],
  ['utf-16', 'fffee900', 'é'],
  ['UTF-8', 'efbbbfc3a9', 'é'],
])('reads text in the declared charset %s', async (charset, hex, body) => {
  expect(await read(Buffer.from(hex, 'hex'), `text/plain; charset=${charset}`)).toEqual({ body, encoding: 'text' });
});

it.each(['none', 'binary', 'hex', 'BASE64'])('loses no byte under the label %s, which is no charset', async (label) => {
  const type = `text/plain; charset=${label}`;
  expect(await read(Buffer.from('é'), type)).toEqual({ body: 'é', encoding: 'text' });
  expect(await read(Buffer.from([0xff, 0x00]), type)).toEqual({ body: '/wA=', encoding: 'base64' });
});

it('parses JSON that starts with a byte order mark', async () => {
  expect(await read(Buffer.from('\ufeff{"a":1}'), 'application/json')).toEqual({ body: { a: 1 }, encoding: 'json' });
});
