import fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, it } from 'vitest';
import { project } from '../../src/workflows/expressions/context.js';
import { compileExpression } from '../../src/workflows/expressions/expression.js';
import { compileTemplate } from '../../src/workflows/expressions/template.js';
import { quoteLongIntegers } from '../../src/workflows/json-value.js';
import { Mask } from '../../src/workflows/resources/mask.js';

const CONTEXT = {
  input: { a: 1, b: { a: 2, c: [{ a: 3, b: 'x' }, { a: 4 }] }, c: [5, 6] },
  steps: { a: { b: 7 }, b: [{ a: 8 }], c: 'text' },
  item: { a: 4 },
};

const { expression: anyExpression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie('expression');
  const step = fc.constantFrom(
    'a',
    'b',
    'c',
    'a',
    'b',
    '*',
    '**',
    '%',
    'c[0]',
    'c[]',
    'b@$v',
    'c#$i',
    '$keys()',
    '$string()',
  );
  const path = fc.tuple(
    fc.constantFrom('input', 'steps', 'item', 'a', '$', '$$', '$$.input', '*'),
    fc.array(step, { maxLength: 3 }),
  );
  const leaves = [
    '1',
    '$keys()',
    '$lookup("item")',
    '$eval("item.a")',
    '$each(function($v, $k) { $k })',
    '($f := $keys; $f())',
    '$v',
  ];
  const forms = [
    'A.(B)',
    'A[B]',
    '(A)[B]',
    'A & B',
    'A = B',
    '[A, B]',
    '{"k": A, "l": B}',
    'A{"k": B}',
    'A^(B)',
    '(A) ? B : 0',
    '(A) ?? B',
    '$count(A)',
    '$map(A, function($v) { B })',
    '(A) ~> $string()',
    '($v := A; B)',
    '(A) ~> |b|{"z": B}|',
  ];
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      path.map(([first, rest]) => [first, ...rest].join('.')),
      fc.constantFrom(...leaves),
      {
        weight: 3,
        arbitrary: fc
          .tuple(fc.constantFrom(...forms), inner, inner)
          .map(([form, a, b]) => form.replace(/[AB]/g, (hole) => (hole === 'A' ? a : b))),
      },
    ),
  };
});

const outcome = (source: string, context: unknown) =>
  jsonata(source)
    .evaluate(structuredClone(context))
    .then(
      (value) => JSON.stringify(value),
      ({ code }) => `error ${code}`,
    );

function parses(source: string) {
  try {
    return Boolean(jsonata(source));
  } catch {
    return false;
  }
}

it('gives an expression all that it reads', () =>
  fc.assert(
    fc.asyncProperty(anyExpression.filter(parses), async (source) => {
      expect(await outcome(source, project(CONTEXT, compileExpression(source).reads))).toBe(
        await outcome(source, CONTEXT),
      );
    }),
    { numRuns: 1500 },
  ));

it('gives an expression no more than it names', () => {
  const seenBy = (source: string) => project(CONTEXT, compileExpression(source).reads);
  expect(seenBy('input.b.a + steps.a.b')).toEqual({ input: { b: { a: 2 } }, steps: { a: { b: 7 } } });
  expect(seenBy('$map(input.b.c[a = $$.item.a], function($v) { $v.b })')).toEqual({
    input: { b: { c: CONTEXT.input.b.c } },
    item: { a: 4 },
  });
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
