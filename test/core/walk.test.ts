import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { excerptOf } from '../../src/engines/excerpt.js';
import { DEFAULT_BUDGETS } from '../../src/engines/job.js';
import { walk } from '../../src/engines/walk.js';
import type { Engine } from '../../src/plugin/index.js';
import { judge } from '../../src/scoring/verdict.js';
import { tar, zip } from '../support/archives.js';
import { EICAR } from '../support/eicar.js';
import { testScanner } from '../support/scanner.js';

const engines = ['signatures', 'archives'];
const FINDING = { rule: 'r', category: 'malware', severity: 'medium', basis: 'heuristic', description: 'd' } as const;

function walkWith(scan: Engine['scan'], text = 'root', scanType: 'file' | 'payload' = 'file', budgets = {}) {
  const engine = { contract: 1, name: 'probe', version: '1', description: '', scan } as const;
  const loaded = { engine, options: {}, content: [], source: { label: 'probe', path: '', builtIn: false } };
  const bytes = Buffer.from(text);
  const request = { scanType, scanText: true };
  const job = { source: { bytes }, name: '', size: bytes.length, isText: scanType === 'payload', request };
  return walk(bytes, job, { engines: [loaded], absent: [] }, { ...DEFAULT_BUDGETS, ...budgets });
}

describe('budgets', () => {
  const nested = (levels: number): Buffer =>
    levels === 0 ? Buffer.from('plain') : zip({ [`level-${levels}`]: nested(levels - 1) });
  const members = (count: number) =>
    zip(Object.fromEntries(Array.from({ length: count }, (_, n) => [`member-${n}`, 'plain'])));
  const zeros = (bytes: number) => zip({ zeros: Buffer.alloc(bytes) });

  it.each([
    ['depth', { maxDepth: 3 }, nested(3), nested(4), 'level-1'],
    ['members', { maxMembers: 5 }, members(5), members(6), 'member-5'],
    ['the size of a member', { maxMemberMb: 1 }, zeros(MB), zeros(MB + 1), 'zeros'],
    ['unpacked bytes', { maxUnpackedMb: 1 }, zeros(MB), zip({ a: Buffer.alloc(MB), b: 'plain' }), 'b'],
  ])(
    '%s: Clean at the limit, and one past it names what was skipped',
    async (_name, budgets, atLimit, past, skipped) => {
      const scanner = await testScanner({ engines, budgets });
      expect((await scanner.file(atLimit)).safetyScore.threatLevel).toBe('Clean');
      const result = await scanner.file(past);
      expect(result.safetyScore.threatLevel).toBe('Suspicious');
      expect(result.incomplete?.[0]?.path).toContain(skipped);
      expect(result.safetyScore.coverageNote).toContain(skipped);
    },
  );

  it('stops pulling an endless child', async () => {
    let pulled = 0;
    function* endless() {
      for (;;) {
        pulled++;
        yield Buffer.alloc(MB);
      }
    }
    const report = await walkWith(
      async (_item, { child }) => void (await child({ name: 'bomb', content: endless() })),
      'root',
      'file',
      { maxMemberMb: 4 },
    );
    expect(pulled).toBe(5);
    expect(report.gaps).toMatchObject([{ path: 'bomb', failed: false }]);
  });

  it('aborts the signal when the time is up, and does not call the scan complete', async () => {
    const untilAborted: Engine['scan'] = (_item, { signal }) =>
      new Promise<undefined>((resolve) =>
        signal.aborted ? resolve(undefined) : signal.addEventListener('abort', () => resolve(undefined)),
      );
    const report = await walkWith(untilAborted, 'root', 'file', { scanTimeoutMs: 20 });
    expect(report.gaps).toMatchObject([{ reason: expect.stringContaining('time'), failed: false }]);
  });
});

it('names the member in which a match lies, three archives deep', async () => {
  const scanner = await testScanner({ engines });
  const result = await scanner.file(
    zip({ 'dir/inner.tar.gz': gzipSync(tar({ 'deep/test.com': EICAR })) }),
    'outer.zip',
  );
  expect(result.safetyScore).toMatchObject({ threatLevel: 'Malicious', recommendedAction: 'Block' });
  expect(result.findings[0]?.path).toBe('dir/inner.tar.gz!/inner.tar!/deep/test.com');
});

it('scans children that an engine did not await', async () => {
  const report = await walkWith((item, context) => {
    if (item.parent) return context.report(FINDING);
    for (const name of ['a', 'b']) void context.child({ name, content: name });
  });
  expect(report.findings.map(({ path }) => path)).toEqual(['a', 'b']);
});

it('leaves an engine that found nothing of its kind out of enginesUsed', async () => {
  expect((await walkWith(() => 'not-applicable')).enginesUsed).toEqual([]);
  expect((await walkWith(() => {})).enginesUsed).toEqual(['probe']);
});

it('tells an author what is wrong with a finding, and fails closed', async () => {
  const report = await walkWith((_item, context) => context.report({ ...FINDING, severity: 'huge' as 'high' }));
  expect(report.gaps).toMatchObject([{ failed: true, reason: expect.stringContaining('severity must be one of') }]);
});

it("keeps an engine's error message out of a payload's result, since it may quote the payload", async () => {
  const report = await walkWith((item) => void JSON.parse(item.text), 'my private words', 'payload');
  expect(report.gaps).toMatchObject([{ failed: true }]);
  expect(JSON.stringify(report)).not.toContain('private');
});

it('reads a raw payload as text, whatever its first bytes look like', async () => {
  for (const prefix of ['%PDF-1.7\n', 'PK\x03\x04\0\0\0\0\0\0', '\0'.repeat(500)]) {
    const report = await walkWith(
      (item, context) => context.note(`${item.type.isText} ${item.text.slice(-5)}`),
      `${prefix}hello`,
      'payload',
    );
    expect(report.notes).toEqual(['true hello']);
  }
});

it('does not let a flood of findings hide the one that blocks', async () => {
  const report = await walkWith((_item, context) => {
    for (let n = 0; n < 5000; n++) {
      context.report({ ...FINDING, rule: `flood-${n}`, severity: 'critical', category: 'vulnerability' });
      if (n === 2500) context.report({ ...FINDING, severity: 'high', basis: 'definite' });
    }
  });
  expect(report.findings).toHaveLength(1000);
  expect(judge(report).safetyScore.threatLevel).toBe('Malicious');
});

it('does not let many allowed members hide a further match of the same rule', async () => {
  const report = await walkWith(async (item, context) => {
    if (item.parent) return context.report(FINDING);
    for (let n = 0; n < 300; n++) await context.child({ name: `copy-${n}`, content: 'allowed' });
    await context.child({ name: 'other', content: 'not allowed' });
  });
  const allowed = report.findings[0]?.lineage.at(-1);
  expect(judge(report, { isHashAllowed: (hash) => hash === allowed }).safetyScore.recommendedAction).toBe('Review');
});

it('masks a secret wherever the edge of an excerpt cuts it', () => {
  const secret = ['ghp', 'u8JzPde0IgxLd6GncfBAepfJBd0Kh8oOOL8d'].join('_');
  const text = `${'word '.repeat(60)}${secret} ${'word '.repeat(60)}`;
  for (let start = 0; start < text.length; start += 7) {
    for (const length of [5, 400]) {
      const excerpt = excerptOf({ text, start, end: start + length }).toText();
      expect(excerpt.length).toBeLessThanOrEqual(200);
      expect(excerpt).not.toMatch(/[A-Z\d_]/);
    }
  }
});
