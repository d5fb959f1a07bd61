// Values with `{{ expression }}` in their strings.
import { isRecord, textOf } from '../json-value.js';
import { MAX_STEP_OUTPUT_BYTES } from '../limits.js';
import { CodeFailure } from '../outcomes.js';
import { type Expression, TooComplex } from './expression.js';

/** How many `}}` an expression may hold, as nested objects do, before the one that closes it. */
const MAX_INNER_CLOSINGS = 20;

export type Evaluate = (expression: Expression) => Promise<unknown>;
export type Template = (evaluate: Evaluate) => Promise<unknown>;

/** Makes a value harmless where it is put. `before` is the text so far. */
export type Escape = (text: string, before: string) => string;

type Compile = (source: string) => Expression;

function readExpression(text: string, start: number, compile: Compile): { expression: Expression; end: number } {
  let problem: unknown = new Error('a {{ is never closed');
  let closing = text.indexOf('}}', start);
  for (let tries = 0; closing >= 0 && tries <= MAX_INNER_CLOSINGS; tries++) {
    try {
      return { expression: compile(text.slice(start, closing)), end: closing + 2 };
    } catch (error) {
      if (error instanceof TooComplex) throw error;
      if (tries === 0) problem = error;
    }
    closing = text.indexOf('}}', closing + 1);
  }
  throw problem;
}

function split(text: string, compile: Compile): (string | Expression)[] {
  const parts: (string | Expression)[] = [];
  let at = 0;
  for (let opening = text.indexOf('{{'); opening >= 0; opening = text.indexOf('{{', at)) {
    const { expression, end } = readExpression(text, opening + 2, compile);
    parts.push(text.slice(at, opening), expression);
    at = end;
  }
  return [...parts, text.slice(at)].filter((part) => part !== '');
}

function compileText(text: string, compile: Compile, escapeValue?: Escape): Template {
  const parts = split(text, compile);
  const [only] = parts;
  if (parts.length === 1 && typeof only === 'object' && !escapeValue) return (evaluate) => evaluate(only);
  return async (evaluate) => {
    let result = '';
    for (const part of parts) {
      const piece = typeof part === 'string' ? part : textOf(await evaluate(part));
      result += typeof part === 'string' || !escapeValue ? piece : escapeValue(piece, result);
    }
    return result;
  };
}

function compileValue(value: unknown, compile: Compile, escapeValue?: Escape): Template {
  if (typeof value === 'string') return compileText(value, compile, escapeValue);
  if (!isRecord(value) && !Array.isArray(value)) return async () => value;
  const members = Object.entries(value).map(([name, member]) => [name, compileValue(member, compile)] as const);
  return async (evaluate) => {
    const rendered: [string, unknown][] = [];
    for (const [name, member] of members) rendered.push([name, await member(evaluate)]);
    if (Array.isArray(value)) return rendered.map(([, member]) => member ?? null);
    return Object.fromEntries(rendered.filter(([, member]) => member !== undefined));
  };
}

/** A string that is one expression and nothing else gives that expression's value, of whatever type. */
export function compileTemplate(value: unknown, compile: Compile, escapeValue?: Escape): Template {
  const template = compileValue(value, compile, escapeValue);
  return (evaluate) => {
    let chars = 0;
    return template(async (expression) => {
      const result = await evaluate(expression);
      chars += textOf(result).length;
      if (chars > MAX_STEP_OUTPUT_BYTES)
        throw new CodeFailure('The values in a template are larger than 10 MB together.');
      return result;
    });
  };
}
