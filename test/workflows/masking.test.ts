import { hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Mask } from '../../src/workflows/resources/mask.js';
import { receiver } from '../support/receiver.js';
import { chain, connect, node, run, transform, workflowServer } from '../support/workflows.js';

const { admin } = await workflowServer();
const echo = await receiver((response, { path, headers }) => response.end(`${path} ${headers.authorization}`));

const ENCODERS = [
  encodeURIComponent,
  (character: string) => Buffer.from(character).toString('hex').replace(/../g, '%$&'),
  (character: string) => character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  (character: string) => `&#${character.codePointAt(0)};`,
  (character: string) => `&#x${character.codePointAt(0)?.toString(16)};`,
];

it('masks a secret whichever of its characters an encoder escapes, and leaves the rest as it was', () => {
  const character = fc.tuple(fc.constantFrom(...'aZ7/+=<"é€😀'), fc.boolean());
  fc.assert(
    fc.property(fc.array(character, { minLength: 6 }), fc.constantFrom(...ENCODERS), (characters, encode) => {
      const secret = characters.map(([one]) => one).join('');
      const spelt = characters.map(([one, isEscaped]) => (isEscaped && /\W/.test(one) ? encode(one) : one)).join('');
      const around = `${encode('ü')} %ff &#9999999; ${encode('😁')}`;
      const masked = new Mask([secret]).text([around, spelt, spelt, around].join(' '));
      expect(masked).toBe([around, '***', '***', around].join(' '));
    }),
    { numRuns: 500 },
  );
});

it('masks secrets that begin alike or overlap', () => {
  const mask = new Mask(['ab-cd', 'abcdef', 'cdef-g', 'two words']);
  expect(mask.text('ab-cd abcdef xcdef%2Dg two+words')).toBe('*** *** x*** ***');
});

it('masks JSON that escapes more than it must', () => {
  expect(new Mask(['p&ss/wörd']).json('["p\\u0026ss\\/w\\u00f6rd"]')).toBe('["***"]');
});

it.each([
  ['pasted with a line break', { token: 'pasted-token\n' }, {}, '/ Bearer ***'],
  ['in a path', { token: '12:AB cd/é?x' }, { tokenIn: 'path' }, '/*** undefined'],
])('masks a token that is %s', async (_name, secrets, config, expected) => {
  const connection = await connect(admin, 'http', { baseUrl: echo.url, ...config }, secrets);
  expect((await run(admin, chain(node('call', 'http.request', { connection })))).output.body).toBe(expected);
});

it('masks an answer before it is put in base64', async () => {
  const secrets = { username: 'someone', password: 'hunter2hunter2' };
  const connection = await connect(admin, 'http', { baseUrl: echo.url }, secrets);
  const call = node('call', 'http.request', { connection, readAs: 'base64' });
  const { output } = await run(admin, chain(call, transform('read', '$uppercase($base64decode(steps.call.body))')));
  expect(output).toMatch(/^\/ BASIC .{0,4}\*{3}.{0,4}\*{3}.{0,4}$/);
});

it('masks each of a full vault of secrets', () => {
  const secrets = Array.from({ length: 500 }, (_, index) => `key-${hash('sha1', String(index))}`);
  expect(JSON.parse(new Mask(secrets).json(JSON.stringify(secrets)))).toEqual(secrets.map(() => '***'));
});
