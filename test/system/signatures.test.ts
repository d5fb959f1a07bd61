import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from '@litko/yara-x';
import { expect, test } from 'vitest';
import { keepValidRules } from '../../plugins/signatures/import/check.js';
import { linkRules } from '../../plugins/signatures/import/link.js';
import { Matcher } from '../../plugins/signatures/matching/matcher.js';
import { joinPlans } from '../../plugins/signatures/matching/plan.js';
import { passes } from '../../plugins/signatures/matching/prefilter.js';
import { planRuleSet } from '../../plugins/signatures/matching/set-plan.js';
import { stringValue, tokenize } from '../../plugins/signatures/source/tokens.js';
import { testScanner } from '../support/scanner.js';

const MAX_FILE_BYTES = 2 * 1024 * 1024;
const FILES_PER_FOLDER = 500;

if (!process.env.SALLYPORT_TEST_DATA) throw new Error('Set SALLYPORT_TEST_DATA to the folder that holds data/yara.');
const archive = join(process.env.SALLYPORT_TEST_DATA, 'data/yara/reversinglabs.tar.gz');
const source = execFileSync('tar', ['-xzOf', archive, '--wildcards', '*.yara'], {
  encoding: 'utf8',
  maxBuffer: 2 ** 28,
});
const scanner = await testScanner({ engines: ['signatures'], imports: [archive] });
const rules = keepValidRules(linkRules([{ name: 'all', source }], []), []);

test('every rule of a public set imports', () => {
  expect(scanner.reports[0]?.sets).toMatchObject([
    { entries: source.match(/\brule \w+\s*[:{]/g)?.length, problems: [] },
  ]);
});

/** One instance of a pattern. A hex pattern's choices fall on the first or the last of each. */
function instanceOf(definition: string, takesLast: boolean): Buffer {
  if (definition[0] !== '{') {
    const [token] = tokenize(definition);
    const plain = token?.kind === 'string' ? stringValue(token) : '';
    return Buffer.from(plain, /" .*\bwide\b/.test(definition) ? 'utf16le' : 'latin1');
  }
  const digits = definition
    .replace(/\/\/.*|\/\*[\s\S]*?\*\//g, '')
    .replace(/\[(\d*)-?(\d*)\]/g, (_jump, least, most) => '00'.repeat(Number((takesLast && most) || least)))
    .replace(/\(([^()]*)\)/g, (_group, choices) => choices.split('|').at(takesLast ? -1 : 0))
    .replaceAll('?', takesLast ? 'f' : '0')
    .replace(/[^\da-f]/gi, '');
  return Buffer.from(digits, 'hex');
}

/** The first bytes of a program, then all of a rule's patterns, or all but one. None is a working program. */
function* samplesOf(definitions: string[]): Generator<Buffer> {
  const instances = (takesLast: boolean) => definitions.map((definition) => instanceOf(definition, takesLast));
  const sample = (header: string, parts: Buffer[]) => Buffer.concat([Buffer.from(header), ...parts]);
  for (const header of ['MZ', 'MZ.', 'MZ..', '\x7fELF.', '']) yield sample(header, instances(header.length % 2 === 1));
  for (const missing of definitions.keys()) yield sample('MZ', instances(false).toSpliced(missing, 1));
}

test('samples made from the rules match the same rules as in YARA-X alone', async () => {
  const direct = compile(source, { relaxedReSyntax: true });
  const matched = new Set<string>();
  for (const { parsed } of rules.filter((rule) => rule.parsed.patterns.length > 0)) {
    for (const sample of samplesOf(parsed.patterns.map(({ definition }) => definition))) {
      const expected = direct.scan(sample).map((match: any) => match.ruleIdentifier);
      const { findings } = await scanner.file(sample);
      expect(findings.map(({ rule }) => rule).sort(), parsed.name).toEqual(expected.sort());
      if (expected.includes(parsed.name)) matched.add(parsed.name);
    }
  }
  expect(matched.size).toBeGreaterThan(200);
});

test('nearly every rule waits for a literal, and no text needs YARA-X or the short search', () => {
  const { unfiltered, shortPreconditions } = planRuleSet(rules);
  expect(unfiltered.length).toBeLessThan(10);
  const preconditions = [...unfiltered.map(([, precondition]) => precondition), ...shortPreconditions];
  expect(preconditions.filter((test) => passes(test, Buffer.from('text')))).toEqual([]);
});

test('a rule for a serial number matches a signed program as in YARA-X alone', () => {
  const program = readFileSync('node_modules/onnxruntime-node/bin/napi-v6/win32/x64/onnxruntime.dll');
  // In a certificate the serial number follows the version.
  const serials = [...program.toString('hex').matchAll(/a00302010202(..)(.{40})/g)].map(([, size, rest]) =>
    rest!.slice(0, 2 * Number.parseInt(size!, 16)).replace(/..(?!$)/g, '$&:'),
  );
  const conditions = serials.map((serial) => `for any it in pe.signatures : (it.serial == "${serial}")`);
  const text = `import "pe" ${conditions.map((it, n) => `rule n${n} { condition: ${it} }`).join('\n')}`;
  const matcher = new Matcher(joinPlans([planRuleSet(linkRules([{ name: 'a', source: text }], []))]));
  const expected = compile(text).scan(program);
  const hits = matcher.match(program, () => ({ filename: '', filepath: '', extension: '', filetype: '', owner: '' }));
  expect(hits.map(({ number }) => `n${number}`)).toEqual(expected.map((match: any) => match.ruleIdentifier));
  expect(hits).not.toEqual([]);
});

test.each(['/usr/bin', '/usr/share/doc', '/usr/include'])('ordinary files in %s match nothing', async (folder) => {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => statSync(path).size < MAX_FILE_BYTES)
    .slice(0, FILES_PER_FOLDER);
  expect(paths.length).toBeGreaterThan(50);
  for (const path of paths) expect((await scanner.file(readFileSync(path), path)).findings, path).toEqual([]);
});
