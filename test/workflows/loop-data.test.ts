import fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, it } from 'vitest';
import { readsOf } from '../../src/workflows/expressions/context.js';
import { MemoisedProgram } from '../../src/workflows/expressions/memoised-program.js';
import { functionBodyOf, PythonSession } from '../../src/workflows/expressions/python-session.js';
import { SharedDataReceiver, SharedDataSender } from '../../src/workflows/expressions/shared-data.js';
import { anyExpression, CONTEXT } from '../support/jsonata-grammar.js';
import { chain, node, run, times, transform, workflowServer } from '../support/workflows.js';

/** A program that counts the terms which it evaluates. */
function counting(source: string, remembers: boolean, limit = Infinity) {
  const inner = jsonata(source, { stack: 200, sequence: 10_000 });
  const state = { count: 0 };
  inner.assign(Symbol.for('jsonata.__evaluate_entry') as any, () => {
    if (++state.count > limit) throw new Error('endless');
  });
  return Object.assign(state, { program: new MemoisedProgram(inner, remembers) });
}

it('gives a generated expression the same results whether or not it remembers', async () => {
  const contexts = [CONTEXT, CONTEXT, { ...CONTEXT, item: { a: 9 }, index: 3 }, { ...CONTEXT, steps: { a: { b: 8 } } }];
  const hideFunctions = (_name, part) => (part?._jsonata_lambda || part?._jsonata_function ? 'function' : part);
  async function results(source: string, remembers: boolean) {
    const { program } = counting(source, remembers, remembers ? 100_000 : 3000);
    const all: unknown[] = [];
    for (const context of contexts) {
      all.push(
        await program.evaluate(structuredClone(context)).then(
          (value) => JSON.stringify(value, hideFunctions),
          () => 'error',
        ),
      );
    }
    return all;
  }
  await fc.assert(
    fc.asyncProperty(anyExpression, async (source) => {
      const expected = await results(source, false).catch(() => undefined);
      fc.pre(Boolean(expected?.some((result) => result !== 'error')));
      expect(await results(source, true)).toEqual(expected);
    }),
    { numRuns: 5 * (fc.readConfigureGlobal().numRuns ?? 100) },
  );
});

it.each([
  'item.v / $sum(input.items.v)',
  'input.items[$$.item.v - 1].v',
  'input.items[v = $$.item.v]',
  '{"share": steps.a.v / $max(input.items[v > 0].v)}',
  '($all := input.items; $mean := $average($all.v); item.v - $mean)',
  'item.v > (input.items.v ~> $sum) ? 1 : $count(input.items^(v))',
])('evaluates the unchanged part of %s once', async (source) => {
  const input = { items: times(300, (v) => ({ v })) };
  const memoised = counting(source, true);
  const contextOf = (v: number) => ({ input, item: { v }, steps: { a: { v } } });
  await memoised.program.evaluate(contextOf(1));
  memoised.count = 0;
  expect(await memoised.program.evaluate(contextOf(2))).toEqual(await jsonata(source).evaluate(contextOf(2)));
  expect(memoised.count).toBeLessThan(150);
});

it('finds by position or by field what the filter finds', async () => {
  const plain = fc.constantFrom(0, 1, 2, -1, 1.5, 9, '1', 'a', true, null);
  const value = fc.oneof(plain, plain, fc.array(plain, { maxLength: 2 }));
  const record = fc.record({ id: value, v: value }, { requiredKeys: [] });
  const list = fc.oneof(fc.array(record), fc.array(fc.oneof(record, value)));
  const holder = fc.record({ list });
  const sources = fc.constantFrom(
    'input.list[$$.item]',
    'input.list[$$.item].v[]',
    '($i := item; [input.list[$i - 1]])',
    'input.list[id = $$.item]',
    '$$.input.list[$$.item = id].v',
  );
  await fc.assert(
    fc.asyncProperty(
      sources,
      fc.oneof(holder, fc.array(holder, { maxLength: 2 })),
      fc.array(value),
      async (source, input, items) => {
        const { program } = counting(source, true);
        const outcomeOf = (evaluation: Promise<unknown>) => evaluation.then(JSON.stringify, () => 'error');
        for (const item of items) {
          expect(await outcomeOf(program.evaluate({ input, item }))).toBe(
            await outcomeOf(jsonata(source).evaluate({ input, item })),
          );
        }
      },
    ),
    { numRuns: 5 * (fc.readConfigureGlobal().numRuns ?? 100) },
  );
});

it('runs a snippet for item after item on data that it was given once', () => {
  const body = functionBodyOf('import math\nmath.floor(input["list"][item])')!;
  const session = new PythonSession(body, [['input', 'list']], ['[1.5, 2.5]'], {});
  expect([0, 1].map((item) => session.run({ input: { list: null }, item }))).toEqual([1, 2]);
});

it('sends a large value to a process once, and again if the process has lost it', () => {
  const input = { items: times(300, (v) => v), text: 'a'.repeat(10_000) };
  const reads = readsOf([['input', 'items'], ['input', 'text'], ['item']]);
  const [sender, process] = [new SharedDataSender(), new SharedDataReceiver()];
  process.receive(sender.pack({ input: { ...input }, item: 1 }, reads));
  const second = sender.pack({ input: { ...input }, item: 2 }, reads);
  expect(JSON.stringify(second).length).toBeLessThan(300);
  expect([process.receive(second), process.unpack(second)]).toEqual([true, { input, item: 2 }]);
  expect(new SharedDataReceiver().receive(second)).toBe(false);
});

it.each([
  'input["a"].append(1)\n1',
  'input["a"][0] = 1\n1',
  'input["a"][0] -= 1\n1',
  'input["a"][0] >>= 1\n1',
  'input["a"][0]: int = 1\n1',
  '(input["a"][0], b) = 1, 2\n1',
  'a = input["a"]\na += [1]\n1',
  'for input["a"][0] in [1]:\n  pass\n1',
  '"""a\nb"""',
  'a = 1',
])('gives %j a fresh interpreter', (code) => expect(functionBodyOf(code)).toBeUndefined());

it.each([
  'item["v"] / len(input["items"])',
  'a = input["a"]\nb = a[0]\nif a[0] >= 1 or a[1] == 2:\n    b = 2\n{\n"b": b,\n}  # done\n',
  '[x for x in input["a"] if x["v"] <= item["v"]]',
])('keeps one interpreter for %j', (code) => expect(functionBodyOf(code)).toContain('return ('));

it('gives every item of a loop unchanged data and a clean slate', async () => {
  const { admin } = await workflowServer();
  const input = { list: times(5000, (v) => v), nested: { empty: [], pad: 'a'.repeat(200_000) } };
  const loop = (body: object) =>
    run(admin, chain(node('each', 'forEach', { items: '[0, 1, 2]', nodes: [body] })), input);
  const python = (code: string) => loop(node('body', 'python', { code }));
  expect((await loop(transform('body', 'item + $sum(input.list)'))).output).toEqual([12497500, 12497501, 12497502]);
  const grouping = '($count($lookup(input.nested, "empty")) + item + $count(input.nested.empty{"a": item}))';
  expect((await loop(transform('body', grouping))).output).toEqual([1, 2, 3]);
  expect((await python('import math\nprint(item)\n[math.floor(item + 0.5), len(input["list"])]')).output).toEqual(
    times(3, (v) => [v, 5000]),
  );
  expect((await python('input["list"].append(1)\nlen(input["list"])')).output).toEqual([5001, 5001, 5001]);
  expect((await python('len = len(input["list"])\nlen')).output).toEqual([5000, 5000, 5000]);
  expect((await python('if item == 0:\n    x = input["list"][1]\nx')).error).toMatch(/item 1.*Error.*line 3/);
});
