import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type Gap, type ReportedFinding, type ScanReport, unexaminedReport } from '../../src/base/scan-report.js';
import { BASES, CATEGORIES, SEVERITIES } from '../../src/plugin/index.js';
import { INCOMPLETE_POLICIES, judge, type ScoringPolicy } from '../../src/scoring/verdict.js';

const ROOT = { path: '', lineage: ['root'] };
const MEMBER = { path: 'a.bin', lineage: ['root', 'a'] };
const SIBLING = { path: 'b.bin', lineage: ['root', 'b'] };
const ENCRYPTED: Gap = { ...MEMBER, reason: 'it is encrypted', failed: false };
const BROKEN: Gap = { ...ROOT, reason: 'the engine x failed', failed: true };

function report(parts: Partial<ScanReport> = {}, typeId = 'text'): ScanReport {
  const type = { id: typeId, mime: 'text/plain', extensions: [] };
  return {
    ...unexaminedReport({ sha256: 'root', size: 1, type }, ''),
    gaps: [],
    enginesUsed: ['one', 'two'],
    ...parts,
  };
}

/** From words such as "malware high definite". */
function found(words: string, extra: Partial<ReportedFinding> = {}) {
  const [category, severity, basis = 'heuristic'] = words.split(' ');
  return {
    ...ROOT,
    engine: 'one',
    rule: words,
    description: 'Found',
    category,
    severity,
    basis,
    ...extra,
  } as ReportedFinding;
}

const scored = (parts: Partial<ScanReport>, policy?: ScoringPolicy) => judge(report(parts), policy).safetyScore;
const levelOf = (...findings: ReportedFinding[]) => scored({ findings }).threatLevel;

describe('properties', () => {
  const anyFinding = fc
    .record({
      engine: fc.constantFrom('one', 'two', 'three'),
      rule: fc.constantFrom('r1', 'r2', 'r3'),
      category: fc.constantFrom(...CATEGORIES),
      severity: fc.constantFrom(...SEVERITIES),
      basis: fc.constantFrom(...BASES),
      confidence: fc.option(fc.double({ min: 0, max: 1, noNaN: true }), { nil: undefined }),
      evidence: fc.constantFrom(undefined, 'packed', 'other'),
      place: fc.constantFrom(ROOT, MEMBER, SIBLING),
    })
    .map(({ place, ...rest }): ReportedFinding => ({ ...place, ...rest, description: 'Found' }));
  const firing = anyFinding.filter(({ severity }) => severity !== 'info');
  const anyParts = fc.record({
    findings: fc.array(anyFinding, { maxLength: 6 }),
    gaps: fc.subarray([ENCRYPTED, BROKEN]),
    minimal: fc.subarray([ROOT, MEMBER]),
  });
  const anyPolicy = fc.record({
    onIncomplete: fc.constantFrom(...INCOMPLETE_POLICIES),
    mutedRules: fc.subarray(['r1', 'two:r2']),
    hiddenEngines: fc.subarray(['one', 'two']),
  });
  const holds = (property: fc.IProperty<any>) =>
    fc.assert(property, { numRuns: 30 * (fc.readConfigureGlobal().numRuns ?? 100) });

  it('score, level and action always agree', () => {
    holds(
      fc.property(anyParts, anyPolicy, (parts, policy) => {
        const { score, threatLevel, recommendedAction, confidenceScore } = scored(parts, policy);
        const allowed =
          score >= 86
            ? ['Clean Allow']
            : score >= 71
              ? ['Informational Allow']
              : score >= 31
                ? ['Suspicious Review']
                : ['Malicious Block', 'Risky Block'];
        if (score === 0) allowed.push('Rejected Block');
        expect(allowed).toContain(`${threatLevel} ${recommendedAction}`);
        expect(Number.isInteger(score) && score >= 0 && score <= 100).toBe(true);
        expect(String(confidenceScore)).toMatch(/^(0(\.\d\d?)?|1)$/);
      }),
    );
  });

  it('a further finding never raises the score', () => {
    holds(
      fc.property(anyParts, anyFinding, anyPolicy, (parts, further, policy) => {
        const more = scored({ ...parts, findings: [further, ...parts.findings] }, policy);
        expect(more.score).toBeLessThanOrEqual(scored(parts, policy).score);
      }),
    );
  });

  it('two independent engines score lower than either alone', () => {
    holds(
      fc.property(firing, firing, anyParts, (first, second, { gaps, minimal }) => {
        const pair = [
          { ...first, engine: 'one', evidence: undefined },
          { ...second, engine: 'two', evidence: undefined },
        ];
        const together = scored({ findings: pair, gaps, minimal }).score;
        for (const one of pair) expect(together).toBeLessThan(scored({ findings: [one], gaps, minimal }).score);
      }),
    );
  });

  it('minimal coverage never gives Clean, and never softens a detection', () => {
    holds(
      fc.property(anyParts, fc.constantFrom(ROOT, MEMBER), anyPolicy, (parts, place, policy) => {
        const plain = scored({ ...parts, minimal: [] }, policy);
        const capped = scored({ ...parts, minimal: [place] }, policy);
        expect(capped.score).toBeLessThanOrEqual(Math.min(85, plain.score));
        expect(capped.recommendedAction).toBe(plain.recommendedAction);
      }),
    );
  });

  it('what was not examined is never Clean, and hiding an engine never changes the verdict', () => {
    holds(
      fc.property(anyParts, anyPolicy, (parts, policy) => {
        const { score, threatLevel } = scored(parts, policy);
        if (parts.gaps.length > 0) expect(threatLevel).not.toBe('Clean');
        expect(scored(parts, { ...policy, hiddenEngines: [] })).toMatchObject({ score, threatLevel });
      }),
    );
  });
});

describe('the verdict table', () => {
  it.each([
    ['malware critical definite', 'Malicious'],
    ['malware high definite', 'Malicious'],
    ['malware critical heuristic', 'Suspicious'],
    ['malware critical model', 'Suspicious'],
    ['malware low', 'Informational'],
    ['capability info', 'Clean'],
    ['capability medium', 'Informational'],
    ['tool-call high', 'Risky'],
    ['tool-call critical model', 'Suspicious'],
    ['injection high definite', 'Suspicious'],
    ['injection critical definite', 'Malicious'],
    ['sensitive-data critical definite', 'Suspicious'],
    ['sensitive-data low definite', 'Informational'],
    ['vulnerability high definite', 'Informational'],
    ['vulnerability critical definite', 'Suspicious'],
  ])('%s alone is %s', (words, level) => {
    expect(levelOf(found(words))).toBe(level);
  });

  it('blocks when two engines have strong evidence of their own on one item', () => {
    const other = { engine: 'two' };
    expect(levelOf(found('malware high'), found('malware high model', other))).toBe('Malicious');
    expect(levelOf(found('malware high'), found('code high', { ...other, ...MEMBER }))).toBe('Malicious');
    expect(levelOf(found('malware high', SIBLING), found('malware high', { ...other, ...MEMBER }))).toBe('Suspicious');
    expect(levelOf(found('malware critical model'), found('capability critical', other))).toBe('Suspicious');
  });

  it('counts findings on the same evidence once', () => {
    const first = found('malware high', { evidence: 'download-and-run' });
    expect(scored({ findings: [first, { ...first, engine: 'two' }] }).score).toBe(scored({ findings: [first] }).score);
  });

  it('keeps a harmful call Risky beside its own data and code, but not beside an injection or malware', () => {
    const beside = (words: string) => levelOf(found('tool-call high'), found(words, { engine: 'two' }));
    expect(['sensitive-data critical definite', 'code critical definite'].map(beside)).toEqual(['Risky', 'Risky']);
    expect(['injection medium', 'malware critical definite'].map(beside)).toEqual(['Malicious', 'Malicious']);
  });

  it.each([
    ['review', ENCRYPTED, 'Suspicious'],
    ['block', ENCRYPTED, 'Rejected'],
    ['allow', ENCRYPTED, 'Informational'],
    ['allow', BROKEN, 'Suspicious'],
  ] as const)('onIncomplete %s with %j gives %s, and a detection still wins', (onIncomplete, gap, threatLevel) => {
    expect(scored({ gaps: [gap] }, { onIncomplete })).toMatchObject({
      threatLevel,
      coverageNote: expect.stringContaining(gap.reason),
    });
    const findings = [found('malware critical definite')];
    expect(scored({ gaps: [gap], findings }, { onIncomplete }).threatLevel).toBe('Malicious');
  });

  it('is not Clean when no engine ran', () => {
    expect(scored({ enginesUsed: [] }, { onIncomplete: 'allow' }).recommendedAction).toBe('Review');
  });

  it('drops what lies in allowed content, but not its neighbours or a failed engine', () => {
    const policy = { isHashAllowed: (hash: string) => hash === 'a' };
    const bad = (place: object) => found('malware critical definite', place);
    expect(scored({ findings: [bad(MEMBER)], gaps: [ENCRYPTED] }, policy).threatLevel).toBe('Clean');
    expect(scored({ findings: [bad(MEMBER), bad(SIBLING)] }, policy).threatLevel).toBe('Malicious');
    expect(scored({ gaps: [{ ...BROKEN, ...MEMBER }] }, policy).threatLevel).toBe('Suspicious');
  });
});

describe('coverage', () => {
  const all = ['signatures', 'feeds', 'static', 'behaviour', 'malware-model'] as const;
  const coverageOf = (parts: Partial<ScanReport>, typeId: string) => judge(report(parts, typeId)).safetyScore;

  it('is full only for a program that every kind of engine examined', () => {
    expect(coverageOf({ techniques: all }, 'elf')).toMatchObject({ coverage: 'full', coverageNote: undefined });
    expect(coverageOf({ techniques: all }, 'pdf').coverage).toBe('partial');
    expect(coverageOf({ techniques: all, gaps: [ENCRYPTED] }, 'pe').coverage).toBe('partial');
    expect(coverageOf({ techniques: all.slice(0, 4) }, 'pe')).toMatchObject({
      coverage: 'partial',
      coverageNote: expect.stringContaining('malware model'),
    });
  });

  it('caps a minimal format, and a container that holds one, at 85', () => {
    expect(coverageOf({ minimal: [ROOT] }, 'jar')).toMatchObject({
      coverage: 'minimal',
      score: 85,
      recommendedAction: 'Allow',
    });
    expect(coverageOf({ minimal: [MEMBER] }, 'zip')).toMatchObject({ coverage: 'partial', score: 85 });
  });
});
