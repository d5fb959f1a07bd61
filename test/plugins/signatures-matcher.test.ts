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

const PATTERNS =
  '$_a1 = "aaaa" $_a2 = { 62 62 [0-3] 62 } $_c = /c{3,}d/ nocase $_d = "dd" fullword private $_e = "sieve me" nocase';
const TERMS = [
  ...['$_a1', '$_a2', '$_c', '$_d', '$_a1 at 0', '$_c in (2..9)', '@_a1[2] > 3', '!_c == 4', 'defined @_d[1]'],
  ...['#_a1 > 1', '#_a1 > 0 - 1', '#_a2 == 0', '#_a2 >= 0', '#_c >= 1', '#_d < 1', '#_a1 in (0..4) == 1', '#_d != 1'],
  ...['any of them', 'all of them', 'none of them', '0 of them', '2 of them', '50% of them', 'all of ($_a*)'],
  ...['2 of ($_a1, $_c, $_d)', 'any of ($_a*) at 0', '1 of ($*) in (0..5)', 'for any of them : (# == 0)'],
  ...['filesize < 9', 'filesize >= 12', 'filesize < 4 + 9', 'uint16(0) == 0x6161', 'uint16be(3) == 0x6120'],
  ...['$_e', '$_e at 1', '$_e and $_c', '$_a2 in (1..3)', '$_d at 2 + 1', '$_a1 in (3..filesize)', '#_e == 2'],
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
const content = fc
  .array(fc.constantFrom('aaaa', 'a', 'bb', 'b', 'CCcd', 'dd', ' ', 'Sieve me'))
  .map((parts) => parts.join(''));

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

test('a literal is found where YARA-X finds it, at every alignment and at both ends of a file', () => {
  const placement = fc.constantFrom('', '', 'at 3', 'in (1..2)');
  fc.assert(
    fc.property(fc.array(fc.tuple(literal, placement), { minLength: 1, maxLength: 4 }), (literals) => {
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

test('literals that share all their bytes, more than the sieve takes, are all found', () => {
  const rules = Array.from({ length: 40 }, (_, n) => `rule n${n} { strings: $a = "one literal" condition: $a }`);
  expect(matcherFor(rules.join('\n')).match(Buffer.from('just one literal'), variables)).toHaveLength(40);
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
