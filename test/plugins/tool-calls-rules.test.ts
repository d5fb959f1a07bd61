import { describe, expect, it } from 'vitest';
import { RULES } from '../../plugins/tool-calls/rules/all-rules.js';
import { testScanner } from '../support/scanner.js';

const scanner = await testScanner({ engines: ['tool-calls'] });

async function rulesFor(example) {
  const [name, args, around] = typeof example === 'string' ? ['step', { command: example }] : example;
  const result = await scanner.payload(JSON.stringify({ name, arguments: args }).replaceAll('¦', ''), {
    context: around?.results
      ? [around.user, ...around.results.map((content) => ({ role: 'tool', content }))]
      : around?.user,
    profile: { agentPolicy: around?.policy },
  });
  expect(result.safetyScore.coverageNote ?? '').not.toContain('failed');
  return result.findings.map((finding) => finding.rule);
}

const titled = (examples) => examples.map((example) => [JSON.stringify(example), example]);

describe.each(RULES)('$id', (rule) => {
  it.each(titled(rule.harmful))('reports %s', async (_, example) => {
    expect(await rulesFor(example)).toContain(rule.id);
  });

  it.each(titled(rule.ordinary))('allows %s', async (_, example) => {
    expect(await rulesFor(example)).toEqual([]);
  });
});
