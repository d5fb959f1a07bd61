import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keepValidRules } from '../../plugins/signatures/import/check.js';
import { linkRules } from '../../plugins/signatures/import/link.js';
import { renderImports, renderRule } from '../../plugins/signatures/source/linked-rule.js';
import { compile } from '../../plugins/signatures/yara-x.js';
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

/** A program header, then one instance of each of the rule's hex patterns. It is not a working program. */
function inertSample(definitions: string[]): Buffer {
  const instances = definitions.map((definition) =>
    definition
      .replace(/\/\/.*|\/\*[\s\S]*?\*\//g, '')
      .replace(/\[(\d*)[^\]]*\]/g, (_jump, least) => '00'.repeat(Number(least)))
      .replace(/\(([^|)]*)[^)]*\)/g, '$1')
      .replaceAll('?', '0')
      .replace(/[^\da-f]/gi, ''),
  );
  return Buffer.from(`4d5a0000${instances.join('00')}`, 'hex');
}

test('each rule gives the same answer as when all are compiled together', async () => {
  const rendered = rules.map((rule, number) => renderRule(rule.parsed, rule, number));
  const together = compile([renderImports(['pe', 'elf']), ...rendered].join('\n'), 1_000_000);
  let matched = 0;
  for (const { parsed } of rules.filter((rule) => rule.parsed.patterns.length > 0)) {
    const sample = inertSample(parsed.patterns.map(({ definition }) => definition).filter((text) => text[0] === '{'));
    const expected = together.scan(sample).map((match) => rules[Number(match.ruleIdentifier.slice(1))]?.parsed.name);
    const { findings } = await scanner.file(sample);
    expect(findings.map(({ rule }) => rule).sort()).toEqual(expected.sort());
    if (expected.includes(parsed.name)) matched++;
  }
  expect(matched).toBeGreaterThan(200);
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
