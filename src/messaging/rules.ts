// A service's rules, and how a message's data is held against them. Pure.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { nameSchema } from '../base/validation.js';
import type { ActionResult } from './events.js';

const MAX_ACTIONS = 20;
const MAX_RULES = 50;
const MAX_LIST_VALUES = 1000;
const MAX_PROBLEMS_NAMED = 5;

interface Operator {
  readonly value: z.ZodType;
  /** Completes "The value must be ...". */
  readonly takes: string;
  /** Completes "temperature must ... 30". */
  readonly demand: string;
  holds(actual: unknown, expected: unknown): boolean;
}

const ordered = z.union([z.number(), z.string()]);
const anything = { value: z.json(), takes: 'given' };
const comparable = { value: ordered, takes: 'a number or a string' };
const text = { value: z.string(), takes: 'a string' };
const list = { value: z.array(z.json()).max(MAX_LIST_VALUES), takes: `a list of at most ${MAX_LIST_VALUES} values` };
const range = {
  value: z.tuple([ordered, ordered]).refine(([low, high]) => compare(low, high) <= 0),
  takes: '[lowest, highest]',
};

const isSame = (a: unknown, b: unknown): boolean => a === b || (typeof a === 'object' && isDeepStrictEqual(a, b));
const isAmong = (item: unknown, items: unknown): boolean =>
  Array.isArray(items) && items.some((other) => isSame(item, other));

/** NaN, which fails every comparison, unless both are numbers or both are strings. */
function compare(a: unknown, b: unknown): number {
  if (typeof a !== typeof b || (typeof a !== 'number' && typeof a !== 'string')) return Number.NaN;
  if (a === b) return 0;
  return a < (b as typeof a) ? -1 : 1;
}

function isWithin(actual: unknown, bounds: unknown): boolean {
  const [low, high] = bounds as [unknown, unknown];
  return compare(actual, low) >= 0 && compare(actual, high) <= 0;
}

function contains(actual: unknown, part: unknown): boolean {
  return typeof actual === 'string' ? typeof part === 'string' && actual.includes(part) : isAmong(part, actual);
}

/** A list holds all the values, or an object all the keys. */
function hasAll(actual: unknown, wanted: unknown): boolean {
  if (typeof actual !== 'object' || actual === null) return false;
  const items: unknown[] = Array.isArray(actual) ? actual : Object.keys(actual);
  const plain = new Set(items);
  return (wanted as unknown[]).every((item) => plain.has(item) || (typeof item === 'object' && isAmong(item, items)));
}

const OPERATORS = {
  eq: { ...anything, demand: 'equal', holds: isSame },
  ne: { ...anything, demand: 'differ from', holds: (a, b) => !isSame(a, b) },
  gt: { ...comparable, demand: 'be greater than', holds: (a, b) => compare(a, b) > 0 },
  ge: { ...comparable, demand: 'be at least', holds: (a, b) => compare(a, b) >= 0 },
  lt: { ...comparable, demand: 'be less than', holds: (a, b) => compare(a, b) < 0 },
  le: { ...comparable, demand: 'be at most', holds: (a, b) => compare(a, b) <= 0 },
  between: { ...range, demand: 'be within', holds: isWithin },
  in: { ...list, demand: 'be one of', holds: isAmong },
  notIn: { ...list, demand: 'be none of', holds: (a, b) => !isAmong(a, b) },
  contains: { ...anything, demand: 'contain', holds: contains },
  startsWith: { ...text, demand: 'start with', holds: (a, b) => typeof a === 'string' && a.startsWith(b as string) },
  endsWith: { ...text, demand: 'end with', holds: (a, b) => typeof a === 'string' && a.endsWith(b as string) },
  hasAll: { ...list, demand: 'have all of', holds: hasAll },
} satisfies Record<string, Operator>;

const fieldSchema = z.string().min(1).max(200).describe('A key, or a path such as `motor.temps.0`.');

const ruleSchema = z
  .strictObject({
    field: fieldSchema,
    operator: z.enum(Object.keys(OPERATORS) as (keyof typeof OPERATORS)[]),
    value: z.unknown(),
    message: z.string().max(200).optional(),
    optional: z.boolean().optional().describe('The rule passes when the field is absent.'),
  })
  .superRefine(({ operator, value }, context) => {
    const { value: schema, takes } = OPERATORS[operator];
    if (!schema.safeParse(value).success) {
      context.addIssue({ code: 'custom', path: ['value'], message: `must be ${takes} for ${operator}` });
    }
  });

export const actionsSchema = z
  .array(
    z.strictObject({
      name: nameSchema,
      requiredFields: z.array(fieldSchema).max(MAX_RULES).default([]),
      rules: z.array(ruleSchema).max(MAX_RULES).default([]),
    }),
  )
  .max(MAX_ACTIONS);
export type Action = z.infer<typeof actionsSchema>[number];

const memberOf = (value: unknown, key: string): unknown =>
  typeof value === 'object' && value !== null && Object.prototype.propertyIsEnumerable.call(value, key)
    ? (value as Record<string, unknown>)[key]
    : undefined;

/** A key with a dot in it wins over the path that it spells. */
function valueAt(data: unknown, field: string): unknown {
  const direct = memberOf(data, field);
  return direct === undefined ? field.split('.').reduce(memberOf, data) : direct;
}

function problemsOf({ requiredFields, rules }: Action, data: unknown): string[] {
  const missing = requiredFields.filter((field) => (valueAt(data, field) ?? null) === null);
  const problems = missing.map((field) => `${field} is required`);
  for (const { field, operator, value, message, optional } of rules) {
    const actual = valueAt(data, field);
    const { holds, demand } = OPERATORS[operator];
    if (missing.includes(field) || (actual === undefined ? optional : holds(actual, value))) continue;
    problems.push(message || `${field} must ${demand} ${JSON.stringify(value).slice(0, 100)}`);
  }
  return problems;
}

export function runActions(actions: readonly Action[], data: unknown): ActionResult[] {
  return actions.map((action) => {
    const problems = problemsOf(action, data);
    const message = problems.slice(0, MAX_PROBLEMS_NAMED).join('; ') || 'All rules passed';
    return { name: action.name, valid: problems.length === 0, message };
  });
}
