import { describe, expect, it } from 'vitest';
import { ELF_RULES } from '../../plugins/static-analysis/elf-rules.js';
import { PE_RULES } from '../../plugins/static-analysis/pe-rules.js';
import { buildElf, buildPe } from '../support/programs.js';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['static-analysis'] });
const rulesOf = async (bytes: Buffer) => (await scanner.file(bytes)).findings.map(({ rule }) => rule);
const packingOf = async (bytes: Buffer) => (await scanner.file(bytes)).findings.find(({ rule }) => rule === 'packed');

describe.each([
  ['PE', PE_RULES, buildPe],
  ['ELF', ELF_RULES, buildElf],
])('%s', (_, rules, build) => {
  it.each(rules)('the rule $id follows its examples', async ({ id, examples: [flagged, ordinary] }) => {
    expect(await rulesOf(build(flagged))).toContain(id);
    expect(await rulesOf(build(ordinary))).not.toContain(id);
  });

  it('finds nothing but facts in an ordinary program', async () => {
    const { findings, safetyScore } = await scanner.file(build());
    expect(findings).toMatchObject([{ rule: 'program-facts', details: { imports: 24, signed: false } }]);
    expect(safetyScore.threatLevel).toBe('Clean');
  });

  it.each([300, 4000])('does not pass a program that ends after %i bytes', async (length) => {
    const { safetyScore } = await scanner.file(build().subarray(0, length));
    expect(safetyScore).toMatchObject({
      recommendedAction: 'Review',
      coverageNote: expect.stringContaining('cut short'),
    });
  });
});

describe('packing', () => {
  it('names a known packer, and holds the program for review', async () => {
    const bytes = buildPe({ parts: [{ name: '.MPRESS1', access: 'rx' }] });
    expect(await packingOf(bytes)).toMatchObject({ details: { packer: 'MPRESS' } });
    expect((await scanner.file(bytes)).safetyScore.recommendedAction).toBe('Review');
  });

  it('knows a packed PE whose sections have ordinary names', async () => {
    const parts = [
      { name: '.text', access: 'rwx', fill: 'none' },
      { name: '.data', access: 'rwx', fill: 'random' },
    ];
    const finding = await packingOf(buildPe({ parts, entry: 1, imports: ['LoadLibraryA', 'GetProcAddress'] }));
    expect(finding?.description).toContain('an unknown packer');
  });

  it('knows a packed ELF with or without the mark of UPX', async () => {
    const sketch = { parts: [{ access: 'rx', fill: 'random' }], imports: [], patch: { 40: [0, 0, 0, 0] } };
    expect(await packingOf(buildElf(sketch))).toMatchObject({
      details: { signs: ['dense-code', 'no-sections', 'no-imports'] },
    });
    expect(await packingOf(buildElf({ patch: { 600: [...Buffer.from('UPX!')] } }))).toMatchObject({
      details: { packer: 'UPX' },
    });
  });

  it('does not take compressed data, few imports or a mention of UPX for packing', async () => {
    const parts = [
      { name: '.text', access: 'rx' },
      { name: '.data', access: 'rw', fill: 'random' },
    ];
    for (const build of [buildPe, buildElf]) {
      expect(await packingOf(build({ parts, imports: ['exit'], strings: ['UPX!', 'UPX0'] }))).toBeUndefined();
    }
  });
});
