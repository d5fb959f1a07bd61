import { compile, validate } from '@litko/yara-x';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepValidRules } from '../../plugins/signatures/import/check.js';
import { linkRules } from '../../plugins/signatures/import/link.js';
import { ATOM } from '../../plugins/signatures/matching/atoms.js';
import { CandidateFinder } from '../../plugins/signatures/matching/candidates.js';
import { Matcher } from '../../plugins/signatures/matching/matcher.js';
import { joinPlans } from '../../plugins/signatures/matching/plan.js';
import { ALWAYS } from '../../plugins/signatures/matching/prefilter.js';
import { buildPrefilter } from '../../plugins/signatures/matching/prefilter-builder.js';
import { planRuleSet } from '../../plugins/signatures/matching/set-plan.js';
import { literalOf } from '../../plugins/signatures/source/literal.js';
import { parseRule } from '../../plugins/signatures/source/rule.js';
import { mutationsOf } from '../support/mutations.js';
import { buildElf, buildPe } from '../support/programs.js';
import { regexWithSamples, ruleBody, sample } from '../support/yara-grammar.js';

const variables = () => ({ filename: '', filepath: '', extension: '', filetype: '', owner: '' });
const planFor = (source: string) => planRuleSet(keepValidRules(linkRules([{ name: 'a', source }], []), []));
const matcherFor = (...sources: string[]) => new Matcher(joinPlans(sources.map(planFor)));

const PATTERNS =
  '$_a1 = "aaaa" $_a2 = { 62 62 [0-3] 62 } $_c = /c{3,}d/ nocase $_d = "dd" fullword private $_e = "one literal" nocase';

/** The binding's finalizers run only between turns of the event loop. Without them a long run exhausts memory maps. */
const freeCompiledRules = () => new Promise(setImmediate);

const OPTIONS = { defineVariables: variables(), relaxedReSyntax: true };
const IMPORTS = 'import "pe" import "math" import "elf" import "dotnet"\n';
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
      const matcher = new Matcher(joinPlans([plan]));
      const direct = compile(source, OPTIONS);
      expect(plan.rules.ends).toHaveLength(rules.length + 1);
      for (const bytes of contents) {
        const expected = direct.scan(bytes).map((match: any) => match.ruleIdentifier);
        expect(namesOf(matcher, bytes), `${source}\n${bytes.toString('hex')}`).toEqual(expected.sort());
        seen.matches += expected.filter((name: string) => name !== 'helper').length;
      }
      seen.rules += rules.length;
      seen.pairs += rules.length * contents.length;
      seen.prefiltered += rules.length - plan.unfiltered.filter(([, precondition]) => precondition === ALWAYS).length;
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
  'for any i in (1..#_a) : (uint8(@_a[i] + 20) == 0)',
  'for all of them : (# > 2 or $ at 5)',
  'with size = filesize : (size > 9 and $_a)',
  'for any it in pe.signatures : (it.serial == "05:e2:e6:a4:cd:09:ea:54")',
])('the condition %s is prefiltered', (condition) => {
  expect(planFor(withCondition(condition)).unfiltered).toEqual([]);
});

test.each([
  ['"abc" fullword', 'an abc.', 'an abcd'],
  ['"xmrig" nocase wide', 'X\0m\0r\0i\0g\0', 'xmrig'],
  ['{ 8D 85 ?? ?? 50 68 01 [2-9] 41 42 43 44 }', '\x8d\x85..Ph\x01...ABCD', '\x8d\x85..Ph\x01...ABC'],
  ['/\\$_(GET|POST)\\s*\\[.{1,9}cmd/', '$_POST ["cmd', '$_PUT ["cmd'],
  ['/[Pp]ower[Ss]hell(\\.exe)? -e/', 'PowerShell -e', 'PowerShell.ex -e'],
])('the pattern %s makes its rule a candidate only where it may occur', (definition, hit, miss) => {
  const finder = new CandidateFinder(joinPlans([planFor(`rule r { strings: $a = ${definition} condition: $a }`)]));
  expect([hit, miss].map((text) => finder.find(Buffer.from(text, 'latin1')))).toEqual([[0], []]);
});

test('regular expressions match exactly where YARA-X alone matches them', async () => {
  const seen = { rules: 0, prefiltered: 0, matches: 0 };
  await fc.assert(
    fc.asyncProperty(fc.array(regexWithSamples, { minLength: 4, maxLength: 4 }), async (regexes) => {
      await freeCompiledRules();
      const rules = regexes
        .map(({ definition }, n) => `rule n${n} { strings: $a = ${definition} condition: $a }`)
        .filter((text) => validate(text, OPTIONS).errors.length === 0);
      const plan = planFor(rules.join('\n'));
      const finder = new CandidateFinder(joinPlans([plan]));
      const direct = compile(rules.join('\n'), OPTIONS);
      for (const bytes of regexes.flatMap(({ samples }) => samples)) {
        const passing = [...finder.find(bytes), ...plan.unfiltered.map(([rule]) => rule)].map((rule) => rules[rule]);
        for (const { ruleIdentifier } of direct.scan(bytes)) {
          expect(passing, bytes.toString('hex')).toContain(
            rules.find((it) => it.startsWith(`rule ${ruleIdentifier} `)),
          );
          seen.matches++;
        }
      }
      seen.rules += rules.length;
      seen.prefiltered += rules.length - plan.unfiltered.length;
    }),
  );
  expect(seen.prefiltered / seen.rules).toBeGreaterThan(0.4);
  expect(seen.matches / seen.rules).toBeGreaterThan(1);
});

test('conditions on modules match exactly where YARA-X alone matches them', () => {
  const values = `pe.is_pe pe.is_signed pe.number_of_sections pe.number_of_signatures pe.number_of_imports pe.DLL
    pe.os_version.major pe.overlay.size pe.rich_signature.length pe.sections[0].raw_data_size pe.sections.len()
    pe.characteristics&pe.DLL pe.entry_point*0 pe.is_dll() pe.is_32bit() pe.is_64bit() pe.imports("a.dll")
    pe.imports("kernel32.dll","Beep") pe.exports("Start") pe.locale(0) pe.language(0) pe.rich_signature.toolid(1)
    pe.imphash() pe.pdb_path pe.version_info["a"] elf.type elf.ET_EXEC elf.number_of_sections elf.entry_point
    elf.symtab_entries dotnet.is_dotnet dotnet.number_of_streams dotnet.version`.split(/\s+/);
  const forms = ['X', 'not X', 'X == 0', 'X != 7', '0 <= X', 'X == false', 'X != "a"', 'X contains ""', '$_a at X'];
  const rules = values
    .flatMap((value) => forms.map((form) => form.replace('X', value)))
    .map((condition, n) => `rule n${n} { strings: $_a = "MZ" condition: ${condition} }`);
  const valid = keepValidRules(linkRules([{ name: 'a', source: IMPORTS + rules.join('\n') }], []), []);
  const plan = planRuleSet(valid);
  const matcher = new Matcher(joinPlans([plan]));
  const direct = compile(IMPORTS + valid.map(({ source }) => source).join('\n'), OPTIONS);
  const programs = [buildPe({ imports: ['Beep'], exports: ['Start'] }), buildPe({ dotNetTypes: ['A'] }), buildElf()];
  for (const bytes of [...programs, Buffer.from('some MZ text'), Buffer.from('MZ'), Buffer.alloc(0)]) {
    const expected = direct.scan(bytes).map((match: any) => match.ruleIdentifier);
    expect(namesOf(matcher, bytes)).toEqual(expected.sort());
  }
  expect(plan.unfiltered.filter(([, precondition]) => precondition !== ALWAYS).length).toBeGreaterThan(80);
});

test('literals are found across the edges of the search window', () => {
  const texts = ['xyz', 'qrst', 'abcde', 'fghijk', 'lmnopqr', 'a longer literal'];
  const rules = texts.map((text, n) => `rule n${n} { strings: $a = "${text}" condition: $a }`);
  const finder = new CandidateFinder(joinPlans([planFor(rules.join('\n'))]));
  for (const [number, text] of texts.entries()) {
    for (let before = 32768 - 20; before < 32768 + 5; before++) {
      expect(finder.find(Buffer.from('.'.repeat(before) + text))).toEqual([number]);
      expect(finder.find(Buffer.from('.'.repeat(before) + text.slice(0, -1)))).toEqual([]);
    }
  }
});

test('alternatives that start alike are indexed under different atoms', () => {
  const addresses = Array.from({ length: 200 }, (_, n) => `www-example-${(n * 7919 + 1e7).toString(36)}-site`);
  const { longAtoms } = planFor(`rule r { strings: $a = /${addresses.join('|')}/ condition: $a }`).literals;
  const hashes = longAtoms.filter((_, at) => at % ATOM.size === ATOM.hash);
  expect(new Set(hashes).size).toBeGreaterThan(400);
});

test('rules that ask for more kinds of first bytes than stay compiled all match', () => {
  const rules = Array.from({ length: 60 }, (_, n) => `rule n${n} { condition: uint8(${n}) == 0x41 }`);
  const matcher = matcherFor(rules.join('\n'));
  expect(namesOf(matcher, Buffer.from(`A${'.'.repeat(58)}A`))).toEqual(['n0', 'n59']);
  expect(namesOf(matcher, Buffer.alloc(60, 'A'))).toHaveLength(60);
  expect(namesOf(matcher, Buffer.from(`${'.'.repeat(40)}A`))).toEqual(['n40']);
});

test('each set keeps its own helpers and literals', () => {
  const set = (name: string) =>
    `private rule helper { strings: $ = "text of ${name}" condition: all of them } rule ${name} { condition: helper }`;
  const matcher = matcherFor(set('one'), '', set('two'));
  expect(['text of one', 'text of two'].map((it) => namesOf(matcher, Buffer.from(it)))).toEqual([['one'], ['two']]);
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
  const rules = Array.from(
    { length: 80 },
    (_, n) => `rule n${n} { strings: $a = { 41 42 43 [0-${n + 1}] 44 } condition: $a }`,
  );
  expect(matcherFor(rules.join('\n')).match(Buffer.from('just ABCD'), variables)).toHaveLength(80);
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
