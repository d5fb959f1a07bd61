import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { findWorstCase } from './worst-case.js';

it.each([
  /(a+)+$/,
  /\s+$/,
  /\w+=/,
  /<!--[\s\S]*?-->/g,
  /^a.*b.*c/,
  /^\s*,?\s*x/,
  /(?:\w{1,40} ?){1,40}!/,
  /(?<=x\d+)a|\d(?=\d*x)/g,
])('knows that %s is not linear', ({ source, flags }) => expect(findWorstCase(source, flags)).toBeDefined());

it.each([/\s+/g, /^\w+=/, /(?<!\w)\w+=/, /<[^<>]*>/g, /curl.{0,200}sh/, /(["'])\w*\1/y])(
  'knows that %s is linear',
  ({ source, flags }) => expect(findWorstCase(source, flags)).toBeUndefined(),
);

it('finds every pattern of the engines and the formats linear', () => {
  const lister = fileURLToPath(new URL('list-patterns.js', import.meta.url));
  const patterns: { file: string; source: string; flags: string }[] = JSON.parse(
    execFileSync(process.execPath, [lister], { encoding: 'utf8', maxBuffer: 2 ** 26 }),
  );
  expect(patterns.length).toBeGreaterThan(500);
  const offenders = patterns.flatMap(({ file, source, flags }) => {
    const input = findWorstCase(source, flags);
    return input === undefined ? [] : [`${file}: /${source.slice(0, 200)}/${flags} on ${JSON.stringify(input)}`];
  });
  expect(offenders.join('\n')).toBe('');
});
