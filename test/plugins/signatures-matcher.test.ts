import { compile, validate } from '@litko/yara-x';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepValidRules } from '../../plugins/signatures/import/check.js';
import { linkRules } from '../../plugins/signatures/import/link.js';
import { Matcher } from '../../plugins/signatures/matching/matcher.js';
import { planRules } from '../../plugins/signatures/matching/plan.js';
import { mutationsOf } from '../support/mutations.js';

const variables = () => ({ filename: '', filepath: '', extension: '', filetype: '', owner: '' });
const matcherFor = (source: string) =>
  new Matcher(planRules([keepValidRules(linkRules([{ name: 'a', source }], []), [])]));

const PATTERNS = '$_a1 = "aaaa" $_a2 = { 62 62 [0-3] 62 } $_c = /c{3,}d/ nocase $_d = "dd" fullword private';
const TERMS = [
  ...['$_a1', '$_a2', '$_c', '$_d', '$_a1 at 0', '$_c in (2..9)', '@_a1[2] > 3', '!_c == 4', 'defined @_d[1]'],
  ...['#_a1 > 1', '#_a1 > 0 - 1', '#_a2 == 0', '#_a2 >= 0', '#_c >= 1', '#_d < 1', '#_a1 in (0..4) == 1', '#_d != 1'],
  ...['any of them', 'all of them', 'none of them', '0 of them', '2 of them', '50% of them', 'all of ($_a*)'],
  ...['2 of ($_a1, $_c, $_d)', 'any of ($_a*) at 0', '1 of ($*) in (0..5)', 'for any of them : (# == 0)'],
  ...['filesize < 9', 'filesize >= 12', 'filesize < 4 + 9', 'uint16(0) == 0x6161', 'uint16be(3) == 0x6120'],
  ...['uint8(0) == 96 + 1', 'with x = filesize : (x > 4 or $_a1)', 'any of ($_a1, filesize > 9)', 'true'],
];

const { condition } = fc.letrec<{ condition: string }>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...TERMS),
    fc.tuple(tie('condition'), fc.constantFrom('and', 'or'), tie('condition')).map((parts) => parts.join(' ')),
    fc.tuple(fc.constantFrom('', 'not '), tie('condition')).map(([not, inner]) => `${not}(${inner})`),
    fc.constantFrom(...TERMS).map((term) => `not ${term}`),
  ),
}));
const content = fc.array(fc.constantFrom('aaaa', 'a', 'bb', 'b', 'CCcd', 'dd', ' ')).map((parts) => parts.join(''));

test('looking for patterns first never changes which rules match', () => {
  const conditions = fc.array(condition, { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(conditions, fc.array(content, { minLength: 20, maxLength: 20 }), (texts, contents) => {
      const source = texts
        .map((text, number) => `rule n${number} { strings: ${PATTERNS} condition: ${text} }`)
        .filter((text) => validate(text).errors.length === 0)
        .join('\n');
      const matcher = matcherFor(source);
      const plain = compile(source);
      for (const bytes of contents.map((text) => Buffer.from(text))) {
        const expected = plain.scan(bytes).map((match: any) => match.ruleIdentifier);
        const names = matcher.match(bytes, variables).map(({ number }) => matcher.rule(number).name);
        expect(names.sort()).toEqual(expected.sort());
      }
    }),
  );
});

test('whatever is left of damaged source compiles and runs', () => {
  const sample = `import "pe"\ninclude "b"\nglobal rule g { condition: filesize < 1MB }
    private rule h : tag { meta: a = "x" b = -1 /* note */ strings: ${PATTERNS} condition: any of them or pe.is_pe }
    rule i { strings: $ = "aaaa" xor(1-2) // note\n condition: all of them and any of (h*) }`;
  fc.assert(
    fc.property(mutationsOf(sample), (source) => {
      const hits = matcherFor(`${source}\n*/ rule last { condition: true }`).match(Buffer.from('aaaa ````'), variables);
      expect(hits.length).toBeLessThan(8);
    }),
  );
});
