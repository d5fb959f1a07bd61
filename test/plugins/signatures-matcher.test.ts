import { compile, validate } from '@litko/yara-x';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepValidRules } from '../../plugins/signatures/import/check.js';
import { linkRules } from '../../plugins/signatures/import/link.js';
import { Matcher } from '../../plugins/signatures/matching/matcher.js';
import { planRules } from '../../plugins/signatures/matching/plan.js';
import { ALWAYS, buildPrefilter } from '../../plugins/signatures/matching/prefilter.js';
import { literalOf } from '../../plugins/signatures/source/literal.js';
import { parseRule } from '../../plugins/signatures/source/rule.js';
import { mutationsOf } from '../support/mutations.js';
import { ruleBody, sample } from '../support/yara-grammar.js';

const variables = () => ({ filename: '', filepath: '', extension: '', filetype: '', owner: '' });
const planFor = (source: string) => planRules([keepValidRules(linkRules([{ name: 'a', source }], []), [])]);
const matcherFor = (source: string) => new Matcher(planFor(source));

const PATTERNS =
  '$_a1 = "aaaa" $_a2 = { 62 62 [0-3] 62 } $_c = /c{3,}d/ nocase $_d = "dd" fullword private $_e = "one literal" nocase';

/** The binding's finalizers run only between turns of the event loop. Without them a long run exhausts memory maps. */
const freeCompiledRules = () => new Promise(setImmediate);

const OPTIONS = { defineVariables: variables(), relaxedReSyntax: true };
const IMPORTS = 'import "pe" import "math"\n';
const namesOf = (matcher: Matcher, bytes: Buffer) =>
  matcher
    .match(bytes, variables)
    .map(({ number }) => matcher.rule(number).name)
    .sort();

test('generated rules match exactly where YARA-X alone matches them', async () => {
  const seen = { rules: 0, prefiltered: 0, pairs: 0, matches: 0 };
  const bodies = fc.array(ruleBody, { minLength: 1, maxLength: 9 });
  const helper = fc.constantFrom('', 'private', 'private global');
  const samples = fc.array(sample, { minLength: 40, maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(bodies, helper, samples, async (texts, modifiers, contents) => {
      await freeCompiledRules();
      const head = `${IMPORTS}${modifiers} rule helper { strings: $ = "aaaa" condition: any of them or filesize > 9 }\n`;
      const rules = texts
        .map((body, number) => `rule n${number} ${body}`)
        .filter((rule) => validate(head + rule, OPTIONS).errors.length === 0);
      const source = head + rules.join('\n');
      const plan = planFor(source);
      const matcher = new Matcher(plan);
      const direct = compile(source, OPTIONS);
      expect(plan.rules).toHaveLength(rules.length + 1);
      for (const bytes of contents) {
        const expected = direct.scan(bytes).map((match: any) => match.ruleIdentifier);
        expect(namesOf(matcher, bytes), `${source}\n${bytes.toString('hex')}`).toEqual(expected.sort());
        seen.matches += expected.filter((name: string) => name !== 'helper').length;
      }
      seen.rules += rules.length;
      seen.pairs += rules.length * contents.length;
      seen.prefiltered += plan.prefilters.size;
    }),
  );
  // The test says little unless rules are skipped, and both match and miss.
  expect(seen.prefiltered / seen.rules).toBeGreaterThan(0.2);
  expect(seen.matches / seen.pairs).toBeGreaterThan(0.1);
  expect(seen.matches / seen.pairs).toBeLessThan(0.9);
});

const withCondition = (condition: string) =>
  `${IMPORTS}rule r { strings: $_a = "first literal" $_b = "second literal" condition: ${condition} }`;

test.each([
  'any of ($_a at 0, $_b at 0)',
  'all of ($_b, $_b at 0)',
  '$_a and filesize < 10or $_b',
  '$_b at 0x0or $_a',
  '"""\\"""" == "\\"" and $_b',
  `${'not '.repeat(130)}$_b`,
])('condition %# matches, as in YARA-X', (condition) => {
  expect(namesOf(matcherFor(withCondition(condition)), Buffer.from('second literal'))).toEqual(['r']);
});

test.each([
  'any of ($_a at 0, $_b at 0)',
  '$_a at pe.entry_point and not $_b',
  '#_a > 2 and for any i in (0..pe.number_of_sections) : (pe.sections[i].name == ".text" or $_b)',
  '2 of them and with size = filesize : (size % 2 == 0) and 50% of ($_*)',
])('the condition %s is prefiltered', (condition) => {
  expect(planFor(withCondition(condition)).prefilters.size).toBe(1);
});

test.each(['$_a and $_b unless true', '$_a and $_b @ 2', '$_a and (', '$_a and'])(
  'the condition %s, which does not parse, skips nothing',
  (condition) => expect(buildPrefilter(parseRule(withCondition(condition)))).toEqual(ALWAYS),
);

test.each([
  '"first literal" reversed',
  '"first literal" xor(1, 2)',
  '"first\\u literal"',
  '{ 41 42 43 44 45 46 47 * }',
])('the pattern %s is left to YARA-X', (definition) => expect(literalOf({ definition })).toBeUndefined());

test('a rule that is named like a keyword does not change the others', () => {
  const source = `rule true { condition: false } ${withCondition('true and $_b')}`;
  expect(namesOf(matcherFor(source), Buffer.from('second literal'))).toEqual(['r']);
});

const hex = (byte: number) => byte.toString(16).padStart(2, '0');
const someBytes = fc.array(fc.constantFrom(...Buffer.from('abcXYZ@`[{19 \0\xe1\xc1"\\', 'latin1')), {
  minLength: 3,
  maxLength: 44,
  size: 'max',
});
const HEX_DISGUISES = [
  ...Array(30).fill(hex),
  () => '??',
  (byte: number) => `${hex(byte)[0]}?`,
  (byte: number) => `?${hex(byte)[1]}`,
  (byte: number) => `~${hex(byte ^ 1)}`,
  (byte: number) => `( ${hex(byte)} | 01 ( 02 | 03 ) )`,
  (byte: number) => `/* 41 ( */ ${hex(byte)} // 42\n`,
  ...['[1]', '[0-2]', '[1-]'].map((jump) => () => jump),
];
const MODIFIERS = ['', 'nocase', 'wide', 'ascii wide nocase', 'fullword', 'wide fullword', 'xor', 'wide xor(1-9)'];
const quoted = (bytes: number[]) =>
  `"${bytes.map((byte) => (/\w/.test(String.fromCharCode(byte)) ? String.fromCharCode(byte) : `\\x${hex(byte)}`)).join('')}"`;
const literal = someBytes.chain((bytes) =>
  fc
    .oneof(
      fc.constantFrom(...MODIFIERS).map((modifiers) => `${quoted(bytes)} ${modifiers}`),
      fc
        .tuple(...bytes.map(() => fc.constantFrom(...HEX_DISGUISES)))
        .map((disguises) => `{ ${bytes.map((byte, at) => disguises[at](byte)).join(' ')} }`),
    )
    .map((definition) => ({ bytes, definition })),
);
const SPELLINGS = [
  (bytes: number[]) => bytes,
  (bytes: number[]) => bytes.map((byte) => byte ^ 0x20),
  (bytes: number[]) => bytes.map((byte) => (byte >= 0x61 && byte <= 0x7a ? byte ^ 0x20 : byte)),
  (bytes: number[]) => bytes.flatMap((byte) => [byte, 0]),
  (bytes: number[]) => bytes.flatMap((byte) => [byte ^ 5, 5]),
  (bytes: number[]) => bytes.slice(1),
  (bytes: number[]) => bytes.slice(0, -1),
  (bytes: number[]) => [...bytes, ...bytes],
];

test('a literal is found where YARA-X finds it, at every alignment and at both ends of a file', async () => {
  const placement = fc.constantFrom('', '', 'at 3', 'in (1..2)');
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(literal, placement), { minLength: 1, maxLength: 4 }), async (literals) => {
      await freeCompiledRules();
      const source = literals
        .map(([{ definition }, place], n) => `rule n${n} { strings: $a = ${definition} condition: $a ${place} }`)
        .filter((text) => validate(text).errors.length === 0)
        .join('\n');
      const matcher = matcherFor(source);
      const plain = compile(source);
      for (const spelled of literals.flatMap(([{ bytes }]) => SPELLINGS.map((spell) => spell(bytes)))) {
        for (const before of ['', '.', 'k.', '..k', '....']) {
          const bytes = Buffer.concat([Buffer.from(before), Buffer.from(spelled)]);
          const expected = plain.scan(bytes).map((match: any) => match.ruleIdentifier);
          const hits = matcher.match(bytes, variables);
          expect(hits.map(({ number }) => matcher.rule(number).name).sort()).toEqual(expected.sort());
          for (const { number, span } of hits) {
            const { definition } = matcher.rule(number).patterns[0]!;
            const atSpan = `rule r { strings: $a = ${definition} condition: $a at ${span?.start} }`;
            if (before === 'k.') expect(compile(atSpan).scan(bytes), atSpan).toHaveLength(1);
          }
        }
      }
    }),
  );
});

test.each([
  ['\\n\\r\\t\\0\\"', '\n\r\t\0"'],
  ['\\\\x41\\x4A', '\\x41J'],
  ['\\x+4', '\x04'],
])('a text with the escapes %s is found', (escapes, text) => {
  const matcher = matcherFor(`rule r { strings: $a = "one literal${escapes}" condition: $a at 0 }`);
  expect(matcher.match(Buffer.from(`one literal${text}`), variables)).toHaveLength(1);
});

test('literals that share all their bytes, more than the index takes, are all found', () => {
  const rules = Array.from({ length: 40 }, (_, n) => `rule n${n} { strings: $a = "one literal" condition: $a }`);
  expect(matcherFor(rules.join('\n')).match(Buffer.from('just one literal'), variables)).toHaveLength(40);
});

test('whatever is left of damaged source compiles and runs', () => {
  const intact = `import "pe"\ninclude "b"\nglobal rule g { condition: filesize < 1MB }
    private rule h : tag { meta: a = "x" b = -1 /* note */ strings: ${PATTERNS} condition: any of them or pe.is_pe }
    rule i { strings: $ = "aaaa" xor(1-2) // note\n condition: all of them and any of (h*) }`;
  fc.assert(
    fc.property(mutationsOf(intact), (source) => {
      const hits = matcherFor(`${source}\n*/ rule last { condition: true }`).match(Buffer.from('aaaa ````'), variables);
      expect(hits.length).toBeLessThan(8);
    }),
  );
});
