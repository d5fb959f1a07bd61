// Says what a schema refused as a person would: "must be at most 100" for "Too big: expected number to be <=100".
import type { z } from 'zod';

type Issue = z.core.$ZodIssue;

/** How Zod's own messages begin. Any other was written for its schema. */
const STOCK_MESSAGE = /^(Invalid |Too (big|small): |Unrecognized key)/;

const TYPES: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

const FORMATS: Readonly<Record<string, string>> = {
  email: 'an email address',
  url: 'a URL',
  datetime: 'an ISO 8601 time',
  date: 'an ISO 8601 date',
  uuid: 'a UUID',
};

function bound(origin: string, side: string, limit: number | bigint): string {
  const amount = `${side} ${limit.toLocaleString('en-US', { maximumFractionDigits: 20 })}`;
  if (origin === 'string') return `must have ${amount} ${limit === 1 ? 'character' : 'characters'}`;
  if (origin === 'array') return `must have ${amount} ${limit === 1 ? 'entry' : 'entries'}`;
  return `must be ${amount}`;
}

const oneOf = (values: readonly unknown[]): string =>
  `must be ${values.length > 1 ? 'one of ' : ''}${values.map(String).join(', ')}`;

export function inWords(issue: Issue): string {
  if (!STOCK_MESSAGE.test(issue.message)) return issue.message;
  switch (issue.code) {
    case 'invalid_type':
      if (issue.message.endsWith('received undefined')) return 'is required';
      return `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case 'too_small':
      if (issue.minimum === 1 && (issue.origin === 'string' || issue.origin === 'array')) return 'must not be empty';
      return bound(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum);
    case 'invalid_value':
      return oneOf(issue.values);
    case 'invalid_format':
      return issue.format in FORMATS ? `must be ${FORMATS[issue.format]}` : 'is not written in a form that is allowed';
    case 'unrecognized_keys':
      return `there is no field ${issue.keys.map((key) => JSON.stringify(key)).join(' or ')}`;
    case 'invalid_key':
      return `its name ${issue.issues.map(inWords).join(', and ')}`;
    case 'invalid_union':
      return 'options' in issue && issue.options ? oneOf(issue.options) : 'has none of the forms that are allowed';
    default:
      return 'is not allowed';
  }
}
