import { describe, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { chain, define, delay, edges, node, run, times, transform, workflowServer } from '../support/workflows.js';

const { admin } = await workflowServer();
const nodes = (count: number) => times(count, (index) => transform(`n${index}`, String(index)));
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
/** A node whose output is this many bytes of JSON. */
const sized = (id: string, bytes: number, rest?: object) => node(id, 'python', { code: `"x" * ${bytes - 2}` }, rest);

async function expectRefused(definition: object, naming: string) {
  const { status, body } = await admin.post('/api/workflows', { name: 'Test', ...definition });
  expect([status, body.error, body.message]).toEqual([422, 'Validation Error', expect.stringContaining(naming)]);
}

describe('a definition', () => {
  it('has 1,000 nodes, those in bodies included', async () => {
    expect(await run(admin, { nodes: nodes(1000) })).toMatchObject({ status: 'succeeded', stepCount: 1000 });
    await expectRefused({ nodes: nodes(1001) }, '1000 nodes');
    await expectRefused({ nodes: [node('each', 'forEach', { items: '1', nodes: nodes(1000) })] }, '1000 nodes');
  });

  it('has 2,000 edges', async () => {
    const mesh = (count: number) => ({
      nodes: nodes(100),
      edges: times(count, (index) => ({ from: `n${Math.floor(index / 50)}`, to: `n${50 + (index % 50)}` })),
    });
    expect(await run(admin, mesh(2000))).toMatchObject({ status: 'succeeded', stepCount: 100 });
    await expectRefused(mesh(2001), '2000 edges');
  });

  it('is 100 nodes deep, bodies included', async () => {
    expect((await run(admin, chain(...nodes(100)))).output).toBe(99);
    await expectRefused(chain(...nodes(101)), 'depth');
    await expectRefused(chain(node('each', 'forEach', { items: '1', ...chain(...nodes(100)) })), 'depth');
  });

  it('has 50 edges out of a node', async () => {
    const star = (count: number) => ({
      nodes: nodes(count + 1),
      edges: times(count, (index) => ({ from: 'n0', to: `n${index + 1}` })),
    });
    expect((await run(admin, star(50))).stepCount).toBe(51);
    await expectRefused(star(51), 'Node "n0": has 51 outgoing edges');
  });

  it('nests 20 levels, and holds 4 MB', async () => {
    const nesting = (depth: number) => chain(node('send', 'message.send', { data: JSON.parse(nested(depth - 4)) }));
    const file = (await admin.get(`/api/workflows/${await define(admin, nesting(20))}/export`)).body;
    await (await admin.newAccount()).create('/api/workflows/import', file);
    await expectRefused(nesting(21), '20 levels');
    await expectRefused({ nodes: nodes(1), description: 'x'.repeat(4 * MB) }, '4 MB');
  });
});

describe('a run', () => {
  it('takes 10 MB of input, nested 20 levels', async () => {
    const id = await define(admin, chain(transform('a')));
    const answers = [];
    for (const body of [nested(20), nested(21), `"${'x'.repeat(10 * MB - 2)}"`, `"${'x'.repeat(10 * MB - 1)}"`]) {
      const { status, body: answer } = await admin.post(`/api/workflows/${id}/run`, body);
      answers.push([status, answer.error]);
    }
    expect(answers).toEqual([
      [202, undefined],
      [422, 'Validation Error'],
      [202, undefined],
      [422, 'Validation Error'],
    ]);
  });

  it('fails a step whose output nests past 20 levels', async () => {
    const nesting = (depth: number) => chain(transform('deep', `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`));
    expect((await run(admin, nesting(20))).status).toBe('succeeded');
    expect((await run(admin, nesting(21))).error).toContain('20 levels');
  });

  it('loops over 1,000 items by default and 10,000 at most, and says what it truncated', async () => {
    const loop = async (count: number, maxItems?: number) => {
      const { output, notices, steps, stepCount, runId } = await run(
        admin,
        chain(node('each', 'forEach', { items: 'input', maxItems, nodes: [transform('a', 'item')] })),
        times(count, Number),
      );
      expect([steps.length, stepCount]).toEqual([1000, output.length + 1]);
      expect((await admin.get(`/api/runs/${runId}/steps?after=1000`)).body.steps[0]).toMatchObject({
        seq: 1001,
        output: 999,
      });
      return [output.length, ...notices];
    };
    expect(await loop(1000)).toEqual([1000]);
    expect(await loop(1001)).toEqual([1000, expect.stringContaining('1001 items was truncated to 1000')]);
    expect(await loop(10_000, 10_000)).toEqual([10_000]);
    expect(await loop(10_001, 10_001)).toEqual([
      10_000,
      expect.stringContaining('capped from 10001 to 10000'),
      expect.stringContaining('truncated to 10000'),
    ]);
  });

  it('executes a node 100 times, and no error edge catches the next', async () => {
    const id = await define(admin, {
      nodes: [
        transform('count', '(steps.count ?? 0) + 1'),
        node('more', 'if', { expression: 'steps.count < input' }),
        transform('rescue'),
      ],
      edges: edges('count>more', 'more>count:true', 'count>rescue:error'),
    });
    expect(await run(admin, id, 100)).toMatchObject({ status: 'succeeded', stepCount: 200 });
    expect(await run(admin, id, 101)).toMatchObject({
      status: 'failed',
      stepCount: 200,
      error: 'Node "count" reached the limit of 100 executions.',
    });
  });

  it('nests 10 calls', async () => {
    const id = await define(admin, chain(transform('a')));
    await admin.put(`/api/workflows/${id}`, {
      nodes: [
        node('more', 'if', { expression: 'input > 0' }),
        node('call', 'flow.call', { workflowId: id, input: 'input - 1' }),
      ],
      edges: edges('more>call:true'),
    });
    expect((await run(admin, id, 10)).status).toBe('succeeded');
    expect((await run(admin, id, 11)).error).toContain('depth limit of 10');
  });

  it('takes 10 MB from a step', async () => {
    // Two strings share one pair of quotes once they are joined.
    const joined = (bytes: number) =>
      chain(sized('a', 5 * MB), sized('b', bytes - 5 * MB + 2), transform('whole', 'steps.a & steps.b'));
    const { error, output } = await run(admin, joined(10 * MB));
    expect([error, JSON.stringify(output).length]).toEqual([null, 10 * MB]);
    expect((await run(admin, joined(10 * MB + 1))).error).toBe(
      'Node "whole" failed: The output is larger than the limit of 10 MB.',
    );
  });

  it("holds a loop's collected outputs to 10 MB, unless it collects none", async () => {
    const loop = (collect: boolean) =>
      chain(node('each', 'forEach', { items: '[1, 2, 3]', collect, nodes: [sized('big', 4 * MB)] }));
    expect((await run(admin, loop(true))).error).toContain('Set collect to false');
    expect((await run(admin, loop(false))).output).toEqual({ count: 3 });
  });

  it('takes 100 MB from all steps', async () => {
    const failed = await run(
      admin,
      chain(...times(10, (index) => sized(`n${index}`, 10 * MB)), transform('oneByteMore', '1')),
    );
    expect(failed).toMatchObject({ status: 'failed', stepCount: 11, error: expect.stringContaining('100 MB') });
    const { steps } = (await admin.get(`/api/runs/${failed.runId}/steps?after=9`)).body;
    expect(steps.map(({ status }: any) => status)).toEqual(['succeeded', 'cancelled']);
  });

  it('keeps at most 10,000 steps open', async () => {
    const loop = (id: string, inner: object) =>
      node(id, 'forEach', { items: 'input', concurrency: 50, nodes: [inner] });
    const failed = await run(admin, chain(loop('a', loop('b', loop('c', delay('wait', 60_000))))), times(22, Number));
    expect(failed.error).toContain('10000 steps open');
  });

  it.each([
    ['free', 1],
    ['starter', 2],
    ['standard', 5],
    ['pro', 10],
  ])('takes from Python, on %s, %d MB', async (plan, mb) => {
    const account = await admin.newAccount(plan);
    const failed = await run(account, chain(sized('at', mb * MB), sized('past', mb * MB + 1)));
    expect(failed.error).toBe(`Node "past" failed: The output is larger than the limit of ${mb} MB.`);
  });
});
