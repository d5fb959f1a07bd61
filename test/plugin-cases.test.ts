import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runCases } from '../src/cli/plugin-cases.js';
import { builtInSources } from '../src/engines/sources.js';

it.each(builtInSources())('the engine $label passes its cases', async (source) => {
  const outcomes = await runCases(source, join(source.path, 'cases'));
  expect(outcomes.filter(({ problems }) => problems.length > 0)).toEqual([]);
});
