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
