import fc from 'fast-check';
import { expect, it } from 'vitest';
import { errorReply, scanReply, versionReply } from '../../src/server/clamd/replies.js';

const awkwardText = fc
  .array(
    fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom(': OK', ' FOUND', 'ERROR', '\0', '\n', 'HOOK', 'Heuristics.', 'PUA.', '(x)', 'x'.repeat(300)),
    ),
    { minLength: 1 },
  )
  .map((parts) => parts.join(''))
  .filter(Boolean);

const resultWith = (rule: string, threatLevel: string, recommendedAction: string): any => ({
  safetyScore: { threatLevel, recommendedAction, primaryThreat: rule },
  findings: [{ rule, category: 'malware', severity: 'high', basis: 'heuristic' }],
});

it('gives any rule a name that no client can take for another outcome', () => {
  fc.assert(
    fc.property(awkwardText, (rule) => {
      const block = scanReply(resultWith(rule, 'Malicious', 'Block'), 'found');
      const review = scanReply(resultWith(rule, 'Suspicious', 'Review'), 'found');
      expect(block).toMatch(/^stream: (?!Heuristics|PUA)[\w.-]{1,100} FOUND$/);
      expect(review).toMatch(/^stream: (Heuristics\.[\w.-]{0,89}|PUA\.[\w.-]{0,96}) FOUND$/);
      for (const reply of [block, review]) expect(reply.match(/OK|FOUND|ERROR/g)).toEqual(['FOUND']);
    }),
  );
});

it('keeps any reason on one line that reads only as an error', () => {
  fc.assert(
    fc.property(awkwardText, (reason) => {
      const reply = errorReply('stream', reason);
      expect(reply).toMatch(/^stream: [ -9;-~]{1,200} ERROR$/);
      expect(reply.match(/OK|FOUND|ERROR/g)).toEqual(['ERROR']);
    }),
  );
});

it("gives the content's generation and last import where clamd gives its signatures' version and date", () => {
  const sets: any = [{ importedAt: '2026-03-04T05:06:07.000Z' }, { importedAt: '2025-12-24T00:00:00.000Z' }];
  expect(versionReply({ generation: 7, sets })).toMatch(
    /^ClamAV 1\.4\.0-sallyport-[^/]+\/7\/Wed Mar {2}4 05:06:07 2026$/,
  );
});
