import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readCases, runCases } from '../src/cli/plugin-cases.js';
import { builtInSources } from '../src/engines/sources.js';

it.each(builtInSources())('the engine $label passes its cases', async (source) => {
  const outcomes = await runCases(source, await readCases(join(source.path, 'cases')));
  expect(outcomes).not.toEqual([]);
  expect(outcomes.filter(({ problems }) => problems.length > 0)).toEqual([]);
});
