import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchLongRun, PatternSet } from '#formats';
import { prefixesOf } from '../../src/formats/script/pattern-prefixes.js';

it.each([
  [/\b(?:curl|wget)(?:\.exe)?[ \t]/i, ['curl\t', 'curl ', 'curl.exe', 'wget\t', 'wget ', 'wget.exe']],
  [/(?<![\w.])Exec\s{0,4}\(|execute/, ['exec']],
  [/(?:ba)?sh -[a-z]/, ['bash -', 'sh -']],
  [/ab*c/, ['ab', 'ac']],
  [/curl|\w+\(/, undefined],
  [/curl/u, undefined],
])('reads the prefixes of %s', (pattern, prefixes) => expect(prefixesOf(pattern)).toEqual(prefixes));

const quantifier = fc.constantFrom('', '', '', '', '?', '??', '*', '+', '{2}', '{0,2}', '{1,}');
const atom = fc.constantFrom(...'a a b B - \\. \\n . \\w [ab] [a-c] [^a] [.\\]] [-a] [\\w.] \\x61 é \\1'.split(' '));
const { alternatives } = fc.letrec((tie) => ({
  term: fc.oneof(
    { maxDepth: 2 },
    { weight: 6, arbitrary: fc.tuple(atom, quantifier).map((parts) => parts.join('')) },
    fc.constantFrom('ab', 'a-bab', '\\b', '^', '$'),
    fc
      .tuple(fc.constantFrom('(', '(?:'), tie('alternatives'), fc.constantFrom(')', ')?', '){0,2}'))
      .map((parts) => parts.join('')),
    fc.tuple(fc.constantFrom('(?=', '(?!', '(?<=', '(?<!'), tie('alternatives')).map((parts) => `${parts.join('')})`),
  ),
  alternatives: fc
    .array(fc.array(tie('term'), { minLength: 2, maxLength: 5 }), { minLength: 1, maxLength: 2 })
    .map((branches) => branches.map((terms) => terms.join('')).join('|')),
}));

it('misses no match of any pattern', () => {
  const text = fc.array(fc.constantFrom('a', 'b', 'ab', 'A', 'B', 'c', '-', '.', ']', '\n', 'é', 'š'), {
    size: 'medium',
  });
  let matches = 0;
  fc.assert(
    fc.property(alternatives, text, (source, pieces) => {
      const pattern = new RegExp(source, 'iy');
      const prefixes = prefixesOf(pattern);
      const sample = pieces.join('').toLowerCase();
      for (let at = 0; prefixes && at <= sample.length; at++) {
        pattern.lastIndex = at;
        if (!pattern.test(sample)) continue;
        matches++;
        expect(prefixes.some((prefix) => sample.startsWith(prefix, at))).toBe(true);
      }
    }),
    { numRuns: 3000 },
  );
  expect(matches).toBeGreaterThan(50);
});

it('gives each place once and in order, however long the text', () => {
  const patterns = [/download/, /own/, /do(?:wn|g)/];
  const places = [];
  new PatternSet(patterns).eachStart('Download€ x'.repeat(9000), (index, start) => places.push(`${index}@${start}`));
  const expected = Array.from({ length: 9000 }, (_, n) => [`0@${n * 11}`, `2@${n * 11}`, `1@${n * 11 + 1}`]);
  expect(places.join()).toBe(expected.join());
});

it('always keeps a pattern that begins with no literal', () => {
  const patterns = [/curl /, /wget /, /\w+=/];
  expect([...new PatternSet(patterns).candidatesIn('CURL -s')]).toEqual([patterns[2], patterns[0]]);
});

it('finds at the start of long runs what a search finds', () => {
  const source = String.raw`(?<![\w+/])[a-z]{5}[a-z]*(?==)`;
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'aaaaaa_= š'), size: 'medium' }), fc.nat(9), (text, from) => {
      const search = Object.assign(new RegExp(source, 'g'), { lastIndex: from });
      expect(matchLongRun(new RegExp(source, 'y'), 5, text, from)?.index).toBe(search.exec(text)?.index);
    }),
    { numRuns: 1000 },
  );
});
