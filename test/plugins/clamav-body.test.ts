// What test/system/clamav-bodies.test.ts cannot ask clamscan: what is skipped, the limits, and the index's edges.
import fc from 'fast-check';
import { createContent } from 'sallyport/formats';
import { expect, it } from 'vitest';
import { BodyMatcher, BodyWriter, shareBody } from '../../plugins/clamav/body/index.js';
import { targetsOf } from '../../plugins/clamav/targets/index.js';
import { Grammar, hex } from '../support/clamav-grammar.js';
import { mutationsOf } from '../support/mutations.js';
import { temporaryFolder } from '../support/temporary.js';

const BINARY = '\0\x81\0\0\x01\0\x02\x03';
const KEY = hex('the key');

const kindOf = (line: string) => (line.includes(';') ? 'ldb' : 'ndb');
const logical = (rest: string, name = 'A') => `${name};Engine:81-255,Target:0;${rest}`;

function matcherOf(...databases: string[][]) {
  const directories = databases.map((lines) => {
    const [writer, directory] = [new BodyWriter(), temporaryFolder()];
    for (const line of lines) expect(writer.add(kindOf(line), line), line).toBeUndefined();
    writer.finish(directory);
    return directory;
  });
  const matcher = new BodyMatcher(shareBody(directories));
  return (text: string, timeIsUp = false) => {
    const gaps: string[] = [];
    const item = createContent(Buffer.from(BINARY + text, 'latin1'));
    const context = { timeIsUp, incomplete: (reason: string) => gaps.push(reason) };
    const matches = [...targetsOf(item, () => true)].flatMap((it) => matcher.match(item, it, context, () => false));
    return { matches, names: matches.map(({ name }) => name).sort(), gaps };
  };
}

it.each([
  [`A;Engine:51-255,Target:1,IconGroup1:X;0;${KEY}`, 'icon'],
  [logical('0;fuzzy_img#af2ad01ed42993c7#0'), 'image hash'],
  [logical(`0&1;${KEY};$\{6-7}12$`), 'macro'],
  [`A:0:$12:${KEY}`, 'macro'],
  [`A:0:*:${KEY}:1:100`, 'for another version of ClamAV'],
  [`A;Engine:250-255,Target:0;0;anything new`, 'for another version of ClamAV'],
  [`A:99:*:${KEY}`, 'for an unknown target type'],
  ...['(a(?1)?b)', '(a)?(?(1)b|c)', '\\p{L}', '(*UTF)a', '(?|(a)|(b))', '(?:(a)|b)+\\1'].map((regex) => [
    logical(`1;${KEY};0/${regex}/`),
    'regular expression with unsupported syntax',
  ]),
  ...['616', '6162', '61??63', '616263*', '6162(63', '6162!(63|6465)', '6162[1-40]63', '6162zz'].map((pattern) => [
    `A:0:*:${pattern}`,
    'not understood',
  ]),
  ...[
    `0&1;${KEY}`,
    `0;${KEY};${KEY}`,
    `0&;${KEY}`,
    `0;${KEY}::x`,
    `0;EP+0:${KEY}`,
    `1;${KEY};1/a/`,
    `1;${KEY};0/(a/`,
  ].map((rest) => [logical(rest), 'not understood']),
  [`A;Engine:81-255,Target:0,Colour:red;0;${KEY}`, 'not understood'],
])('skips %s', (line, reason) => {
  const writer = new BodyWriter();
  expect(writer.add(kindOf(line), line)).toBe(reason);
  expect(writer.isEmpty).toBe(true);
});

it('finds a pattern of any length at any alignment, across blocks and at the very end', () => {
  const grammar = new Grammar(1);
  const words = grammar.some(22, 22, (index) => grammar.word(index + 3, index + 3));
  const match = matcherOf(words.map((word, at) => logical(`0=1;${hex(word)}`, `S${at}`)));
  for (const [at, word] of words.entries()) {
    for (const before of [0, 1, 2, 3, 16_366, 16_371, 16_373, 16_376]) {
      for (const after of [0, 1, 40]) {
        expect(match('.'.repeat(before) + word + '.'.repeat(after)).names).toEqual([`S${at}`]);
      }
    }
  }
});

it('matches several databases as one, and says which has the signature', () => {
  const other = hex('another key, and longer');
  const match = matcherOf(
    [`A:0:*:${KEY}`],
    [logical(`0&1;${KEY};${other}`, 'B'), logical('0=0;6e6f', 'C')],
    [`D:0:*:${other}`],
  );
  const found = match('the key, another key, and longer').matches.map(({ name, database }) => name + database);
  expect(found.sort()).toEqual(['A0', 'B1', 'D2']);
  expect(match('nothing').names).toEqual([]);
  expect(match('empty').names).toEqual(['C']);
});

it.each([
  ['a regular expression', `1;${KEY};0/(a+)+[bc]/`],
  ['alternatives', `0;${KEY}${'(61|6161)'.repeat(60)}62`],
])('gives up on %s that would backtrack for ever, and still finds the others', (_, rest) => {
  const { names, gaps } = matcherOf([logical(rest, 'Slow'), `Quick:0:*:${KEY}`])(`the key${'a'.repeat(200)}`);
  expect(gaps).toEqual(['the ClamAV signature Slow took too long']);
  expect(names).toEqual(['Quick']);
});

it('needs no backtracking for many jumps, or for a regular expression that cannot match', () => {
  const match = matcherOf([
    `Jumps:0:*:${'6161{-9}6161*'.repeat(10)}6162`,
    logical(`1;${KEY};0/.*a.*a.*needle/s`, 'Literal'),
    logical(`1;${KEY};0/\\w+[!?]/`, 'Opening'),
  ]);
  const text = `the key ab${'a'.repeat(300_000)}`;
  expect(match(text)).toMatchObject({ names: [], gaps: [] });
  expect(match(`${text}b needle!`)).toMatchObject({ names: ['Jumps', 'Literal', 'Opening'], gaps: [] });
});

it('gives the span of a signature that is one pattern', () => {
  const match = matcherOf([`A:0:*:${hex('the')}{1-3}${hex('key')}`, logical(`0&1;${KEY};${hex('lock')}`, 'B')]);
  const spans = Object.fromEntries(match('the lock, the key').matches.map(({ name, span }) => [name, span]));
  expect(spans).toEqual({ A: { start: BINARY.length + 10, end: BINARY.length + 17 }, B: undefined });
});

it('says so when the time of the scan is up', () => {
  expect(matcherOf([`A:0:*:${KEY}`])('the key', true).gaps).toEqual(['time ran out while matching ClamAV signatures']);
});

it('skips a damaged line or can match it', () => {
  const grammar = new Grammar(2);
  const lines = grammar.some(12, 12, () =>
    logical(
      `${grammar.expression(3)};${grammar.pattern(grammar.modifiers()).text};0/${grammar.regex().text}/i;0${grammar.byteCompare(2).text}`,
    ),
  );
  fc.assert(
    fc.property(mutationsOf(...lines), (bytes) => {
      const line = bytes.toString('latin1');
      if (new BodyWriter().add(kindOf(line), line) === undefined) expect(matcherOf([line])(line).gaps).toEqual([]);
    }),
  );
});
