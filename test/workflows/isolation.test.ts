import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { temporaryFolder } from '../support/temporary.js';
import {
  chain,
  countRuns,
  define,
  node,
  run,
  startMany,
  times,
  transform,
  workflowServer,
} from '../support/workflows.js';

const { admin } = await workflowServer();
const python = (code: string, rest?: object) => node('py', 'python', { code }, rest);
const outputOf = async (definition: object, input?: unknown) => {
  const { error, output } = await run(admin, definition, input);
  return error ?? output;
};

describe('a snippet', () => {
  it('sees the input, the steps and the item, and gives its last expression', async () => {
    const code =
      'import math\nprint("unseen")\n{"sum": input["n"] + steps["a"] + item, "pair": (math.floor(1.5), None), "big": 2 ** 70}';
    const loop = node('each', 'forEach', { items: '[100]', nodes: [python(code)] });
    expect(await outputOf(chain(transform('a', '10'), loop), { n: 1 })).toEqual([
      { sum: 111, pair: [1, null], big: '1180591620717411303424' },
    ]);
    expect(
      await outputOf(chain(transform('a', '10'), python('[sorted(steps), input.get("no", 5), len(input)]')), { n: 1 }),
    ).toEqual([['a'], 5, 1]);
  });

  it('can be a saved function, which is read when it runs', async () => {
    const saved = await admin.create('/api/functions', { name: 'scale', code: 'input * 2' });
    const id = await define(admin, chain(node('py', 'python', { function: 'scale' })));
    expect((await run(admin, id, 4)).output).toBe(8);
    await admin.patch(`/api/functions/${saved.id}`, { code: 'input * 3' });
    expect((await run(admin, id, 4)).output).toBe(12);
  });

  it.each([
    ['x = 1\n1 / 0', 'ZeroDivisionError: division by zero (line 2)'],
    ['def broken(:', 'SyntaxError'],
    ['float("nan")', 'not JSON'],
    ['b"bytes"', 'not JSON'],
  ])('says what is wrong with %j', async (code, naming) => {
    expect(await outputOf(chain(python(code)))).toContain(naming);
  });

  it('reaches no file, socket or variable', async () => {
    const path = JSON.stringify(join(temporaryFolder({ 'note.txt': 'private' }), 'note.txt'));
    for (const code of [
      `open(${path}).read()`,
      `from pathlib import Path\nPath(${path}).read_text()`,
      'import os\nos.getenv("PATH")',
      'import os\nos.environ',
      'import socket',
      'import subprocess',
    ]) {
      expect(await outputOf(chain(python(code)))).toMatch(/^Node "py" failed: (NotImplemented|ModuleNotFound)Error/);
    }
  });
});

describe('an expression', () => {
  it('sees only data', async () => {
    expect(
      await outputOf(
        chain(transform('a', '[$keys($), $exists(input.constructor), $exists(input.__proto__), $exists($process)]')),
      ),
    ).toEqual([...['steps', 'input', 'config', 'run'], false, false, false]);
    expect(await outputOf(chain(transform('a', 'function($x) { $x }')))).toContain('not JSON');
  });

  it('gives the same inline as in a child process', async () => {
    const id = await define(
      admin,
      chain(transform('a', '{"sum": $sum(input.list), "none": input.none, "text": input.list[0] & "!"}')),
    );
    expect((await run(admin, id, { list: [1, 2] })).output).toEqual({ sum: 3, text: '1!' });
    expect((await run(admin, id, { list: [1, 2, ...times(9000, () => 0)] })).output).toEqual({ sum: 3, text: '1!' });
  });
});

describe('code that never ends', () => {
  const briefly = { timeoutMs: 500 };
  it.each([
    ['a Python loop', python('while True:\n  pass', briefly), /timed out/],
    [
      'Python that allocates',
      python('rows = []\nwhile True:\n  rows.append("x" * 1000000 + str(len(rows)))'),
      /memory/i,
    ],
    ['Python that recurses', python('def f():\n  return f()\nf()'), /RecursionError/],
    ['a JSONata loop', transform('x', '($f := function($n) { $f($n + 1) }; $f(0))', briefly), /timed out/],
    ['JSONata that recurses', transform('x', '($f := function($n) { 1 + $f($n + 1) }; $f(0))'), /stack/i],
    ['a pattern that backtracks', transform('x', `$match("${'a'.repeat(60)}!", /^(a+)+$/)`, briefly), /timed out/],
    [
      'JSONata that allocates',
      transform('x', '($f := function($list) { $f($append($list, $list)) }; $f([1]))'),
      /memory|length/i,
    ],
  ])('fails its own node: %s', async (_what, runaway, error) => {
    const finished = await run(admin, {
      nodes: [runaway, transform('rescue', '$map([1..1], function($n) { "rescued" })')],
      edges: [{ from: runaway.id, to: 'rescue', when: 'error' }],
    });
    expect(finished).toMatchObject({
      output: 'rescued',
      steps: [{ status: 'failed', error: expect.stringMatching(error) }, {}],
    });
  });

  it("holds up neither the server nor another account's snippets, and can be cancelled", async () => {
    const hog = await admin.newAccount();
    const runIds = await startMany(
      hog,
      await define(hog, chain(python('while True:\n  pass', { timeoutMs: 300_000 }))),
      6,
    );
    expect(await outputOf(chain(python('1 + 1')))).toBe(2);
    expect(await countRuns(hog, 'status=running')).toBe(6);
    for (const runId of runIds) expect((await hog.post(`/api/runs/${runId}/cancel`)).body.status).toBe('cancelled');
    expect((await run(hog, chain(python('3')))).output).toBe(3);
  });
});
