import { expect, test } from 'vitest';
import type { OptionValues } from '../../src/plugin/index.js';
import { importFolder } from '../support/import-folder.js';
import { plainScanner, testScanner } from '../support/scanner.js';

async function load(files: Record<string, string | Buffer>, options: OptionValues = {}, open = testScanner) {
  const imports = [importFolder(files)];
  const scanner = await open({ engines: ['signatures'], imports, options: { signatures: options } });
  const set = scanner.reports[0]!.sets[0]!;
  return {
    scanner,
    entries: set.entries,
    problems: set.problems.map(({ file, line, message }) => `${file?.replace('content/', '')}:${line} ${message}`),
    rulesIn: async (content: Buffer | string, name = '') =>
      (await scanner.file(content, name)).findings.map(({ rule }) => rule).sort(),
  };
}

const rule = (name: string, text: string, meta = '') =>
  `rule ${name} { ${meta && `meta: ${meta}`} strings: $a = "${text}" condition: $a }\n`;

test.each([
  ['an unknown name', 'rule bad {\n condition:\n nothing_here }\n', 4, 'unknown identifier'],
  ['a syntax error', 'rule bad {\n condition: true and }\n', 3, 'syntax error'],
  ['a bad expression', 'rule bad {\n strings: $a = /a(b/\n condition: $a }\n', 3, 'regular expression'],
  ['an open string', 'rule bad {\n strings: $a = "abc\n condition: $a }\n', 3, 'never closed'],
  ['an open hex pattern', 'rule bad {\n strings: $a = { 00 11\n condition: $a }\n', 3, 'never closed'],
  ['a missing brace', 'rule bad {\n condition: true\n', 3, 'never closed'],
  ['no condition', 'rule bad { }\n', 2, 'syntax error'],
  ['a missing module', 'import "dex"\nrule bad { condition: dex.header.magic == "x" }\n', 3, 'module dex'],
  ['a missing include', 'include "/etc/passwd"\n', 2, 'not part of this import'],
  ['stray text', 'oops\n', 2, 'outside any rule'],
])('%s costs only its own rule', async (_name, broken, line, message) => {
  const { entries, problems, rulesIn } = await load({
    'a.yar': rule('before', 'one1') + broken + rule('after', 'two2'),
  });
  expect(entries).toBe(2);
  expect(problems).toEqual([expect.stringMatching(new RegExp(`^a.yar:${line} .*${message}`))]);
  expect(await rulesIn('one1 two2')).toEqual(['after', 'before']);
});

test('an import without one good rule is refused, with the place of the error', async () => {
  await expect(load({ 'a.yar': '\nrule bad { condition: nope }' })).rejects.toThrow(/a\.yar:2: Rule bad/);
});

test('two files may use one name, and each sees its own helper', async () => {
  const file = (text: string) => `private ${rule('helper', text)}rule same { condition: helper }`;
  const { problems, rulesIn } = await load({ 'a.yar': file('first'), 'b.yar': file('second') });
  expect(problems).toContainEqual(expect.stringMatching(/^b.yar:2 Rule same: duplicate .*a.yar:2/));
  expect(await rulesIn('first')).toEqual(['same']);
  expect(await rulesIn('second')).toEqual(['same']);
});

test('rules refer to others through includes, across files and by wildcard', async () => {
  const { entries, problems, rulesIn } = await load({
    'a.yar': 'include "lib/parts.inc"\nrule both { condition: all of (part_*) and later }',
    'index.yar': 'include "./a.yar"\ninclude "./z.yar"',
    'lib/parts.inc': `private ${rule('part_1', 'one1')}private ${rule('part_2', 'two2')}`,
    'z.yar': `private ${rule('later', 'three')}`,
  });
  expect([entries, problems]).toEqual([4, []]);
  expect(await rulesIn('one1 two2 three')).toEqual(['both']);
  expect(await rulesIn('one1 three')).toEqual([]);
});

test('a rule falls with the rule that it needs, and circles are reported', async () => {
  const lines = [
    'rule a { condition: x }',
    'rule b { condition: a }',
    'rule c { condition: d }',
    'rule d { condition: c }',
  ];
  const { entries, problems } = await load({ 'a.yar': `${lines.join('\n')}\n${rule('fine', 'fine')}` });
  expect(entries).toBe(1);
  expect(problems.join('\n')).toMatch(/unknown identifier.*\n.*needs the rule a.*\n.*circle.*\n.*circle/);
});

test('a global rule binds its own file only, and is no finding', async () => {
  const globals = 'private rule tiny { condition: filesize < 10 }\nglobal rule small { condition: tiny }\n';
  const { rulesIn } = await load({ 'a.yar': globals + rule('bound', 'mark'), 'b.yar': rule('free', 'mark') });
  expect(await rulesIn('mark')).toEqual(['bound', 'free']);
  expect(await rulesIn('mark, and more text')).toEqual(['free']);
});

test('external variables describe the item, also when its name reads as a number', async () => {
  const { rulesIn } = await load(
    {
      'a.yar': `rule named { condition: filename == "a.TXT" and extension == ".txt" and filepath contains "docs/" }
      rule typed { condition: filetype == "PDF" and owner == "" }`,
    },
    {},
    plainScanner,
  );
  expect(await rulesIn('text', 'docs/a.TXT')).toEqual(['named']);
  for (const name of ['2024', 'true']) expect(await rulesIn('%PDF-1.4\n%%EOF', name)).toEqual(['typed']);
});

test('counts and offsets hold over many matches', async () => {
  const { rulesIn } = await load({
    'a.yar': `rule counted { strings: $a = "ab" condition: #a == 300000 }
      rule placed { strings: $a = "ab" condition: $a in (500000..500010) }
      rule indexed { strings: $a = "ab" condition: @a[200000] == 399998 or filesize == 1 }
      rule too_few { strings: $a = "ab" condition: #a < 1000 }`,
  });
  expect(await rulesIn('ab'.repeat(300_000))).toEqual(['counted', 'indexed', 'placed']);
});

test('many rules can match one file, in changing combinations', async () => {
  const names = Array.from({ length: 30 }, (_, number) => `many_${number}_x`);
  const { rulesIn } = await load({ 'a.yar': names.map((name) => rule(name, name)).join('') });
  for (const [from, to] of [
    [0, 10],
    [2, 13],
    [8, 30],
    [0, 7],
    [5, 7],
    [0, 30],
  ]) {
    const present = names.slice(from, to);
    expect(await rulesIn(present.join(' '))).toEqual(present.toSorted());
  }
});

test('rule files may be in UTF-16 or a legacy code page, under any name', async () => {
  const { rulesIn, scanner } = await load({
    'wide.txt': Buffer.from(`\ufeff// saved on Windows\r\n${rule('from_wide', 'one1')}`, 'utf16le'),
    'legacy.yar': Buffer.from(rule('from_legacy', 'caf\xe9 noir'), 'latin1'),
    'README.md': `Write a rule like this:\n\n${rule('quoted', 'one1')}`,
  });
  expect(await rulesIn(Buffer.from('one1 caf\xe9 noir', 'latin1'))).toEqual(['from_legacy', 'from_wide']);
  expect(scanner.reports[0]!.ignored).toEqual(['content/README.md']);
});

test('severity comes from the options, else the metadata, else the default', async () => {
  const metadata = {
    word: 'severity = "Low"',
    level: 'threat_level = 9',
    scored: 'score = 60',
    factor: 'tc_detection_factor = 5 category = "INFO"',
    informative: 'category = "INFO"',
    plain: '',
    raised: 'score = 10',
    noisy_1: '',
  };
  const source = Object.entries(metadata).map(([name, meta]) => rule(name, 'mark', meta));
  const options = { defaultSeverity: 'medium', severities: { raised: 'high', 'noisy_*': 'muted' } };
  const { scanner } = await load({ 'a.yar': source.join('') }, options);
  const { findings } = await scanner.file('mark');
  expect(Object.fromEntries(findings.map((finding) => [finding.rule, finding.severity]))).toEqual({
    word: 'low',
    level: 'critical',
    scored: 'medium',
    factor: 'critical',
    informative: 'low',
    plain: 'medium',
    raised: 'high',
  });
});

test('an imported rule blocks, and keeps its author and its CVE', async () => {
  const meta = 'author = "Ana" author = "Bo" description = "A \\"test\\"" reference = "https://example.org/a"';
  const { scanner } = await load({ 'a.yar': rule('EXPL_CVE_2021_44228', 'mark', meta) });
  const { findings, safetyScore } = await scanner.file('été mark');
  expect(findings).toMatchObject([{ author: 'Ana, Bo', description: 'A "test"', start: 4, end: 8 }]);
  expect(safetyScore).toMatchObject({ threatLevel: 'Malicious', cveFindings: [{ id: 'CVE-2021-44228', cvss: null }] });
  expect(safetyScore.coverageNote).not.toContain('starter');
});
