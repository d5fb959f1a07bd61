import { readFileSync } from 'node:fs';
import * as formats from 'sallyport/formats';
import { expect, expectTypeOf, it } from 'vitest';
import { defineEngine } from '../../src/plugin/index.js';

// The compiler checks these, in `npm run typecheck`.
it('gives an option the type of its kind, and not that of its default alone', () => {
  const description = 'For the test.';
  const engine = defineEngine({
    contract: 1,
    name: 'typed',
    version: '1',
    description,
    options: {
      strict: { default: false, description },
      limit: { default: 3, description },
      label: { default: 'a', description },
      words: { default: [], description },
      mode: { default: 'fast' as 'fast' | 'slow', description },
    },
    setup: ({ options }) => options.limit,
    scan(_item, { options, state }) {
      expectTypeOf(state).toEqualTypeOf<number>();
      expectTypeOf(options.strict).toEqualTypeOf<boolean>();
      expectTypeOf(options.label).toEqualTypeOf<string>();
      expectTypeOf(options.words).toEqualTypeOf<readonly string[]>();
      expectTypeOf(options.mode).toEqualTypeOf<'fast' | 'slow'>();
    },
  });
  expect(engine.options?.limit.default).toBe(3);
});

it('publishes in sallyport/formats just what the manual describes', () => {
  const manual = readFileSync(new URL('../../docs/engines.md', import.meta.url), 'utf8');
  const rows = manual.slice(manual.indexOf('| From `sallyport/formats`')).split('\n\n', 1)[0]!.split('\n').slice(2);
  const described = rows.flatMap((row) => [...row.split('|')[1]!.matchAll(/`(\w+)/g)].map(([, name]) => name));
  expect(Object.keys(formats).sort()).toEqual(described.sort());
});
