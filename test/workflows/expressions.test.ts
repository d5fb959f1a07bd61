import fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, it } from 'vitest';
import { project, weigh } from '../../src/workflows/expressions/context.js';
import { compileExpression } from '../../src/workflows/expressions/expression.js';
import { MAX_COST, TERM_COST } from '../../src/workflows/expressions/metered-program.js';
import { compileTemplate } from '../../src/workflows/expressions/template.js';
import { quoteLongIntegers } from '../../src/workflows/json-value.js';
import { Mask } from '../../src/workflows/resources/mask.js';
import { anyExpression, BUILT_INS, CALLS, CONTEXT, plainExpression } from '../support/jsonata-grammar.js';

const MAX_EVALUATIONS = 5000;

/** What the child process would answer. An expression that does not end fails in the same way with any context. */
async function outcome(source: string, context: unknown) {
  const program = jsonata(source, { stack: 60, sequence: 10_000 });
  let evaluations = 0;
  program.assign(Symbol.for('jsonata.__evaluate_entry') as any, () => {
    if (++evaluations > MAX_EVALUATIONS) throw Object.assign(new Error(), { code: 'endless' });
  });
  const hideFunctions = (_name, part) => (part?._jsonata_lambda || part?._jsonata_function ? 'function' : part);
  const answer = await program.evaluate(structuredClone(context)).then(
    (value) => JSON.stringify(value, hideFunctions),
    ({ code }) => `error ${code}`,
  );
  return { answer, evaluations };
}

const withWholeContext = async (source: string) => (await outcome(source, CONTEXT)).answer;
const withWhatItReads = async (source: string) =>
  (await outcome(source, project(CONTEXT, compileExpression(source).reads))).answer;

function parses(source: string) {
  try {
    return Boolean(jsonata(source));
  } catch {
    return false;
  }
}

const moreRuns = (factor: number) => ({ numRuns: factor * (fc.readConfigureGlobal().numRuns ?? 1) });

it('gives a generated expression all that it reads', async () => {
  const seen = { all: 0, narrowedWithValue: 0 };
  await fc.assert(
    fc.asyncProperty(anyExpression.filter(parses), async (source) => {
      const expected = await withWholeContext(source);
      expect(await withWhatItReads(source)).toBe(expected);
      seen.all++;
      if (compileExpression(source).reads === 'all') return;
      if (expected && !expected.startsWith('error')) seen.narrowedWithValue++;
    }),
    moreRuns(25),
  );
  expect(seen.narrowedWithValue / seen.all).toBeGreaterThan(0.15);
});

it.each(BUILT_INS)('gives $%s all that it reads, however it is called', async (name) => {
  for (const list of ['', '"item"', '1', 'function($v) { $v }', 'item', 'item, "a"', '"a", "b"']) {
    for (const form of CALLS) {
      const source = form.replace('F', `$${name}`).replace('ARGUMENTS', list);
      expect(await withWhatItReads(source), source).toBe(await withWholeContext(source));
    }
  }
});

it('gives ($keys)() what $keys() gives', async () => {
  expect(await withWhatItReads('($keys)()')).toBe(JSON.stringify(Object.keys(CONTEXT)));
});

it.each(['$substring(?, 1)', 'input.c.%', 'input@$v.item', 'function($v)<o-:o> { $v }()'])(
  'gives %s everything, and the child process',
  (source) => expect(compileExpression(source)).toMatchObject({ reads: 'all', inline: undefined }),
);

it('gives an unknown function everything', () => expect(compileExpression('$unknown(1)').reads).toBe('all'));

/** Undefined when it is left to the child process. */
async function inline(source: string, context: any = CONTEXT, pay = (_cost: number): any => undefined) {
  const { inline: program, reads } = compileExpression(source);
  const data = project(context, reads) as any;
  return program?.evaluate(data, weigh(data, Infinity), pay);
}

it('runs inline only what has a bounded cost, changes no data, and gives what the child process gives', async () => {
  let inlined = 0;
  await fc.assert(
    fc.asyncProperty(fc.oneof(plainExpression, anyExpression).filter(parses), async (source) => {
      const context = structuredClone(CONTEXT);
      let paid = 0;
      const pay = (cost: number) => {
        paid += cost;
      };
      const result = await inline(source, context, pay).catch(() => ({ json: 'error' }));
      expect(context).toStrictEqual(CONTEXT);
      expect(paid).toBeLessThan(1.1 * MAX_COST);
      if (!result) return;
      inlined++;
      const { answer: expected, evaluations } = await outcome(source, CONTEXT);
      // Which of two errors comes first depends on timing.
      expect(result.json).toBe(expected?.startsWith('error') ? 'error' : expected);
      if (result.json !== 'error') expect(evaluations * TERM_COST).toBeLessThanOrEqual(paid);
    }),
    moreRuns(20),
  );
  expect(inlined).toBeGreaterThan(moreRuns(4).numRuns);
});

it('gives an expression no more than it names', () => {
  const seenBy = (source: string) => project(CONTEXT, compileExpression(source).reads);
  expect(seenBy('input.b.a + steps.a.b')).toEqual({ input: { b: { a: 2 } }, steps: { a: { b: 7 } } });
  expect(seenBy('$map(input.b.c[a = $$.item.a], function($v) { $v.b })')).toEqual({
    input: { b: { c: CONTEXT.input.b.c } },
    item: { a: 4 },
  });
  expect(seenBy('($twice := function($n) { $n * 2 }; «{$twice(item.a)}» ~> $uppercase)')).toEqual({ item: { a: 4 } });
  expect(seenBy('input.c#$i^(>$).$string()')).toEqual({ input: { c: [5, 6] } });
});

it.each([
  ['1 / 0', null],
  ['input.a * 2 + 1', 3],
  ['{"n": [input.c[0], -1], "s": "a" & $string(steps.a)}', { n: [5, -1], s: 'a{"b":7}' }],
  ['input.x ?? 0', 0],
  ['$length($now())', 24],
  ['input.c[$ > 5]', 6],
  ['input.b.c[a = $$.item.a].a', 4],
  ['input.c^(>$)', [6, 5]],
  ['input.b.c{"sum": $sum(a)}', { sum: 7 }],
  ['$map(input.c, function($n, $at) { $n * $at })', [0, 6]],
  ['input.c ~> $filter(function($n) { $n > 5 }) ~> $string', '6'],
  ['$reduce(input.c, function($sum, $n) { $sum + $n }, 100)', 111],
  ['$sort(input.c, function($a, $b) { $a < $b })', [6, 5]],
  ['($f := function($n) { $n = 0 ? "done" : $f($n - 1) }; $f(20))', 'done'],
  ['$join($split($replace(steps.c, "t", "T"), "x"), "-")', 'Te-T'],
])('runs %s inline', async (source, value) => {
  expect(await inline(source)).toEqual({ json: JSON.stringify(value) });
});

it.each([
  '[1..9]',
  '$pad("", 9)',
  '($sum := $pad; $sum("", 9))',
  '$map([1], function($n) { $pad("", $n) })',
  '$reduce(["a", "b"], $substringBefore)',
  '$contains(steps.c, steps.c)',
  '$contains(steps.c, /a/)',
  '$sort(input.c)',
  'input.**',
  '$now("[Y,99999]")',
  '$eval("1")',
  'function($v) { $v }',
  '$count($append(function($v) { $v }, 1))',
  '($f := function($n) { $f($n + 1) }; $f(0))',
  `($f := function() { ${'('.repeat(60)}1 + $f()${')'.repeat(60)} }; $f())`,
  '($f := function($text) { $f($text & $text) }; $f("a"))',
  '($f := function($v) { $f({"a": $v, "b": $v}) }; $f(1))',
  '($f := function($v) { $f($string([$v])) }; $f(1))',
  `input.c${'.($$.input.c)'.repeat(30)}`,
])('leaves %s to the child process', async (source) => {
  expect(await inline(source)).toBeUndefined();
});

it('leaves data that looks like a function to the child process', async () => {
  expect(await inline('input.f()', { input: { f: { _jsonata_lambda: true } } })).toBeUndefined();
});

it('charges for the input that a function takes in place of an argument', async () => {
  const context = { input: { few: Array(20).fill(1), many: Array(3000).fill(1) } };
  expect(await inline('$filter(input.few, function($n) { $boolean($n) })', context)).toBeDefined();
  expect(await inline('$filter(input.few, function($n) { $boolean() })', context)).toBeUndefined();
});

it('charges for a variable each time that a path gives it', async () => {
  const context = { input: { few: Array(20).fill(1), many: Array(3000).fill(1) } };
  let paid = 0;
  const pay = (cost: number) => {
    paid += cost;
  };
  expect(await inline('($many := input.many; input.few.$many)', context, pay)).toBeUndefined();
  expect(paid).toBeGreaterThan(MAX_COST - 4000);
});

it('waits for its turn as it goes, and does not try again with as much data as it gave up on', async () => {
  const { inline: program } = compileExpression('$count(list[$ > 0])');
  let turns = 0;
  const pay = () => new Promise<void>((next) => setImmediate(() => next(void turns++)));
  const count = (length: number) => program!.evaluate({ list: Array(length).fill(1) }, length, pay);
  expect(await count(100)).toEqual({ json: '100' });
  expect(turns).toBeGreaterThan(10);
  expect(await count(2000)).toBeUndefined();
  turns = 0;
  expect([await count(2000), turns]).toEqual([undefined, 0]);
  expect(await count(3)).toEqual({ json: '3' });
});

const render = (value: unknown) =>
  compileTemplate(value, compileExpression)(({ source }) => jsonata(source).evaluate(CONTEXT));

it('fills templates', async () => {
  expect(
    await render([
      '{{input.c}}',
      'is {{ input.c }}{{ none }}!',
      '{{ {"a":{"b":"}}"}}}}',
      '{{ "{{" }}',
      { gone: '{{ none }}', n: 1 },
    ]),
  ).toEqual([[5, 6], 'is [5,6]!', { a: { b: '}}' } }, '{{', { n: 1 }]);
});

it('refuses a broken template with a message', () => {
  const pieces = fc.constantFrom('{{', '}}', '{', '}', '"', 'a', ' ', ':', '1', '/', '`');
  fc.assert(
    fc.property(fc.array(pieces), (parts) => {
      try {
        compileTemplate(parts.join(''), compileExpression);
      } catch (error) {
        expect((error as Error).message).toMatch(/\w/);
      }
    }),
  );
});

it('quotes long integers and changes nothing else', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.bigInt({ min: 2n ** 53n, max: 10n ** 30n }), fc.string(), (value, long, text) => {
      const rest = JSON.stringify([`${text}\\"${long}`, 0.1234567890123456, JSON.stringify(value)]);
      expect(quoteLongIntegers(`[${long},${rest},-${long}]`)).toBe(`["${long}",${rest},"-${long}"]`);
    }),
  );
});

it('masks a secret wherever JSON holds it', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 8, unit: 'grapheme' }), fc.string(), (secret, around) => {
      const encoded = Buffer.from(`${around}:${secret}`).toString('base64');
      const masked = JSON.parse(
        new Mask([secret]).json(JSON.stringify({ [secret]: [`<${secret}>`, encodeURIComponent(secret), encoded] })),
      );
      expect(masked).toEqual({ '***': [expect.stringContaining('***'), '***', expect.stringContaining('***')] });
    }),
  );
});
