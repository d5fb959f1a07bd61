import { expect, it } from 'vitest';
import { z } from 'zod';
import { describeIssues } from '../../src/base/validation.js';

it.each([
  [z.string(), undefined, 'is required'],
  [z.unknown(), undefined, 'is required'],
  [z.string(), 1, 'must be text'],
  [z.int(), 1.5, 'must be a whole number'],
  [z.string().min(1), '', 'must not be empty'],
  [z.string().min(10), 'short', 'must have at least 10 characters'],
  [z.array(z.int()).max(1), [1, 2], 'must have at most 1 entry'],
  [z.int().max(86_400), 1e6, 'must be at most 86,400'],
  [z.number().positive(), 0, 'must be more than 0'],
  [z.email(), 'ada', 'must be an email address'],
  [z.string().regex(/^a$/), 'b', 'is not written in a form that is allowed'],
  [z.enum(['a', 'b']), 'c', 'must be one of a, b'],
  [z.strictObject({}), { colour: 1 }, 'there is no field "colour"'],
  [z.union([z.string(), z.int()]), true, 'has none of the forms that are allowed'],
  [z.string().min(3, 'is too short for a name'), 'a', 'is too short for a name'],
])('puts refusal %# in words', (schema, value, words) => {
  const { error } = z.object({ field: schema }).safeParse(value === undefined ? {} : { field: value });
  expect(describeIssues(error!)).toBe(`field: ${words}`);
});
