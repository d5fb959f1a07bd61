import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { extractFeatures, FEATURE_COUNT } from '../../plugins/obfuscation-model/features.js';
import { referenceFeatures } from '../support/obfuscation-features.js';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['obfuscation-model'] });
const nameOf = (seed: number) => `_0x${createHash('md5').update(String(seed)).digest('hex').slice(0, 6)}`;
const obfuscated = Array.from(
  { length: 40 },
  (_, n) => `var ${nameOf(n)}=${nameOf(n % 3)}[${nameOf(99)}(0x${(400 + n).toString(16)})](${nameOf(n - 1)},!![]);`,
).join('');

it('holds obfuscated code for review, and never blocks it', async () => {
  const { safetyScore, findings } = await scanner.file(obfuscated, 'a.js');
  expect(findings).toMatchObject([{ rule: 'obfuscated-code', basis: 'model' }]);
  expect(safetyScore.recommendedAction).toBe('Review');
});

it("finds nothing in a library's sources", async () => {
  const folder = new URL('../../node_modules/express/lib/', import.meta.url);
  const names = readdirSync(folder).filter((name) => name.endsWith('.js'));
  expect(names.length).toBeGreaterThan(3);
  for (const name of names)
    expect((await scanner.file(readFileSync(new URL(name, folder)), name)).findings).toEqual([]);
});

it("follows a profile's threshold", async () => {
  const profile = { engineOptions: { 'obfuscation-model': { threshold: 0 } } };
  expect((await scanner.file('const total = price * count;\n'.repeat(20), 'a.js', profile)).findings).toHaveLength(1);
});

it('does not run on prose or on a line of code', async () => {
  for (const result of [await scanner.file('A sentence. '.repeat(50), 'a.txt'), await scanner.file('run()', 'a.js')]) {
    expect(result.safetyScore.enginesUsed).toEqual([]);
  }
});

it('makes finite features of any text', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 1, max: 1000 }), (text, times) => {
      expect(extractFeatures(text.repeat(times)).filter(Number.isFinite)).toHaveLength(FEATURE_COUNT);
    }),
  );
});

it('makes the features that the model was trained on', () => {
  const piece = fc.oneof(
    fc.string({ maxLength: 3 }),
    fc.constantFrom('_0x', '0x', '7', 'eval', 'Atob', 'if', 'xQ', 'tion', 'a'.repeat(19), ' ', '\n', '\0', 'é', 'š'),
  );
  fc.assert(
    fc.property(fc.array(piece, { size: 'large' }), fc.integer({ min: 1, max: 20 }), (pieces, times) => {
      const text = pieces.join('').repeat(times);
      expect([...extractFeatures(text)]).toEqual([...referenceFeatures(text)]);
    }),
  );
});
