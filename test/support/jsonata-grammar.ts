// Generates JSONata expressions from the whole grammar, over the names in CONTEXT.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { list, optional, type Text, text, word } from './grammar.js';

export const CONTEXT = {
  input: { a: 1, b: { a: 2, c: [{ a: 3, b: 'x' }, { a: 4 }] }, c: [5, 6] },
  steps: { a: { b: 7 }, b: [{ a: 8 }], c: 'text', none: [], item: [[1, 2], [null]] },
  item: { a: 4 },
  index: 0,
};

const library = readFileSync(createRequire(import.meta.url).resolve('jsonata'), 'utf8');
const UNREPEATABLE = ['now', 'millis', 'random', 'shuffle'];

/** Read from the library, so that a function that an upgrade adds is tested too. */
export const BUILT_INS = [...library.matchAll(/\.bind\('(\w+)', defineFunction/g)]
  .map(([, name]) => name as string)
  .filter((name) => !UNREPEATABLE.includes(name));

/** Ways to call the function F. */
export const CALLS = [
  'F(ARGUMENTS)',
  '(F)(ARGUMENTS)',
  'F[0](ARGUMENTS)',
  '[F][0](ARGUMENTS)',
  '{"f": F}.f(ARGUMENTS)',
  '(true ? F)(ARGUMENTS)',
  '($f := F; $f(ARGUMENTS))',
  'item.(F)(ARGUMENTS)',
  'item.F(ARGUMENTS)',
  'function() { F(ARGUMENTS) }()',
  '(item.(function() { F(ARGUMENTS) }))()',
  'function() { function($f) { $f(ARGUMENTS) }(F) }()',
  '"item" ~> F(ARGUMENTS)',
  '($string ~> F)(ARGUMENTS)',
  '(item.($lowercase ~> F))(ARGUMENTS)',
  'F(?)(ARGUMENTS)',
  '$map([ARGUMENTS], F)',
];

const literal = word('0 1 2 -1 "a" "item" "input" "item.a" "$$.steps" true null');
const root = word('input steps item index input.b input.b.c input.c steps.a steps.b steps.c steps.item steps.none');
const member = word('a a b c item "a" `b`');
const builtIn = fc.oneof(
  text`$${fc.constantFrom(...BUILT_INS)}`,
  text`$${word('string keys spread boolean not clone lookup each sift eval count exists type append')}`,
);
const operator = word('+ - * / % = != < <= > >= & & in and or ?? ?:');
const variable = word('$v $v $f $count $keys');

function expressionOf(depth: number): Text {
  const leaf = fc.oneof(
    { weight: 8, arbitrary: root },
    { weight: 4, arbitrary: member },
    { weight: 4, arbitrary: literal },
    fc.oneof(word('$ $$ $$.item $.input * ** % /a/'), variable, builtIn, text`${builtIn}()`),
  );
  if (depth === 0) return leaf;
  const inner = expressionOf(depth - 1);
  const argumentList = list(inner, ', ', 0, 2);
  const signature = fc.oneof({ weight: 5, arbitrary: fc.constant('') }, word('<x-:x> <o-:x> <x:x>'));
  const lambda = text`function(${optional(variable)})${signature} { ${inner} }`;
  const indirect = fc.oneof(text`(${builtIn})`, text`[${builtIn}][0]`, text`(${inner})`);
  const procedure = fc.oneof(builtIn, builtIn, lambda, indirect, text`${root}.(${lambda})`, variable);
  const step = fc.oneof(
    { weight: 4, arbitrary: text`.${member}` },
    text`.${word('* ** % $ $$ $keys() $string()')}`,
    word('[] [0] [-1] #$v @$v'),
    text`.(${inner})`,
    text`[${inner}]`,
    fc.oneof(text`.[${inner}]`, text`.{"k": ${inner}}`, text`{${inner}: ${inner}}`, text`{"k": ${inner}}`),
    text`^(${optional(word('< >'))}${inner})`,
  );
  return fc.oneof(
    { weight: 2, arbitrary: leaf },
    { weight: 5, arbitrary: text`${fc.oneof(root, leaf, text`(${inner})`, text`[${inner}]`)}${list(step, '')}` },
    { weight: 2, arbitrary: text`${procedure}(${argumentList})` },
    text`${inner} ${operator} ${inner}`,
    text`(${inner} ? ${inner}${optional(text` : ${inner}`)})`,
    fc.oneof(text`[${argumentList}]`, text`{"k": ${inner}, "l": ${inner}}`, text`[1..${inner}]`, text`-${inner}`),
    text`(${variable} := ${inner}; ${inner})`,
    text`($f := ${procedure}; ${fc.oneof(inner, text`$f(${argumentList})`)})`,
    text`$${word('map filter each sift sort single reduce')}(${optional(text`${inner}, `)}${procedure})`,
    text`${fc.oneof(inner, procedure)} ~> ${procedure}${optional(text`(${argumentList})`)}`,
    fc.oneof(
      lambda,
      text`«a{${inner}}»`,
      text`${procedure}(?${optional(text`, ${inner}`)})(${argumentList})`,
      text`${inner} ~> |${inner}|{"z": ${inner}}${optional(text`, ${inner}`)}|`,
    ),
  );
}

export const anyExpression = expressionOf(3);

function plainExpressionOf(depth: number): Text {
  const leaf = fc.oneof(literal, text`${root}${optional(word('[0] [-1] .a .b .a[0] .c.a'))}`);
  if (depth === 0) return leaf;
  const inner = plainExpressionOf(depth - 1);
  return fc.oneof(
    leaf,
    text`(${inner} ${operator} ${inner})`,
    text`(${inner} ? ${inner} : ${inner})`,
    text`[${list(inner, ', ')}]`,
    text`{"k": ${inner}}`,
    text`${builtIn}(${list(inner, ', ', 0, 2)})`,
  );
}

/** Has no filter, variable or lambda, so that few fail. */
export const plainExpression = plainExpressionOf(3);
