import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { LiteralsBuilder } from '../../plugins/signatures/matching/literals-builder.js';
import { Matcher } from '../../plugins/signatures/matching/matcher.js';
import { joinPlans } from '../../plugins/signatures/matching/plan.js';
import { readRuleSet, writeRuleSet } from '../../plugins/signatures/rule-store.js';
import { importFolder } from '../support/import-folder.js';

const variables = () => ({ filename: '', filepath: '', extension: '', filetype: '', owner: '' });

function stored(text: string): string {
  const directory = importFolder({});
  const source = `rule r { meta: author = "Müller" strings: $a = "${text}" condition: $a }`;
  writeRuleSet(directory, [{ source, file: 'a.yar', line: 1, modules: [], references: [], globals: [] }]);
  return directory;
}

function open(directory: string) {
  const build = vi.spyOn(LiteralsBuilder.prototype, 'build');
  const matcher = new Matcher(joinPlans([readRuleSet(directory)]));
  return { wasPlanned: build.mock.calls.length > 0, hits: matcher.match(Buffer.from('just one literal'), variables) };
}

const hits = [{ number: 0, span: { start: 5, end: 16 } }];

afterEach(() => vi.restoreAllMocks());

test('a set opens from the plan that its import stored', () => {
  expect(open(stored('one literal'))).toEqual({ wasPlanned: false, hits });
});

test.each<[string, (path: string) => void]>([
  ['missing, as in content of release 0.1.0', (path) => rmSync(path)],
  ['empty', (path) => writeFileSync(path, '')],
  ['cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, -9))],
  ['changed', (path) => writeFileSync(path, readFileSync(path, 'latin1').replaceAll('one l', 'two l'), 'latin1')],
  ['that of other rules', (path) => copyFileSync(join(stored('other text'), 'plan.bin'), path)],
])('a plan that is %s is made again from the source', (_name, damage) => {
  const directory = stored('one literal');
  damage(join(directory, 'plan.bin'));
  expect(open(directory)).toEqual({ wasPlanned: true, hits });
});
