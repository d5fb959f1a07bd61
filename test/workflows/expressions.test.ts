import fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, it } from 'vitest';
import { project, weigh } from '../../src/workflows/expressions/context.js';
import { compileExpression } from '../../src/workflows/expressions/expression.js';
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

it.each(['$unknown(1)', '$substring(?, 1)', 'input.c.%', 'input@$v.item', 'function($v)<o-:o> { $v }()'])(
  'gives %s everything, and the child process',
  (source) => expect(compileExpression(source)).toMatchObject({ reads: 'all', inline: undefined }),
);

it('runs inline only what has a bounded cost, changes no data, and gives what the child process gives', async () => {
  let inlined = 0;
  await fc.assert(
    fc.asyncProperty(fc.oneof(plainExpression, anyExpression).filter(parses), async (source) => {
      const { inline, reads } = compileExpression(source);
      if (!inline) return;
      inlined++;
      const context = project(structuredClone(CONTEXT), reads);
      const result = await inline.program.evaluate(context).catch(() => 'error');
      expect(context).toStrictEqual(project(CONTEXT, reads));

      const { answer: expected, evaluations } = await outcome(source, CONTEXT);
      // Which of two errors comes first depends on timing.
      expect(result).toStrictEqual(expected && (expected.startsWith('error') ? 'error' : JSON.parse(expected)));
      const cost = inline.weight * weigh(context, Infinity);
      expect(evaluations).toBeGreaterThan(0);
      expect(Math.max(evaluations, weigh(result, Infinity))).toBeLessThanOrEqual(cost);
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

it('gives null for a division by zero inline, as the child process does', async () => {
  expect(await compileExpression('1 / 0').inline?.program.evaluate({})).toBeNull();
});

it.each([
  'input.a * 2 + 1',
  '{"n": [input.c[0], -1], "s": "a" & $string(steps.a)}',
  'input.a > 1 and $exists(item) ? $now() : $sum(input.c)',
  'input.x ?? 0',
])('runs %s inline', (source) => {
  expect(compileExpression(source).inline).toBeDefined();
});

it.each([
  '[1..9]',
  '$pad("", 9)',
  'input.c.($$.input.c)',
  'input.c[$ > 1]',
  'input.**',
  'input.c^($)',
  'input.c{"k": $}',
  '$contains(input.a, /a/)',
  '($a := input.a & input.a; $a & $a)',
  '$string([$string([input])])',
  '[[input] & ""] & ""',
  '$now("[Y,99999]")',
  '$eval("1")',
  'input.f(1)',
  'input.a ~> $string',
])('does not run %s inline', (source) => {
  expect(compileExpression(source).inline).toBeUndefined();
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
