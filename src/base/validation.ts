import { z } from 'zod';
import { invalid } from './errors.js';
import { inWords } from './issue-words.js';

const MAX_ISSUES_NAMED = 5;

/** Names each field at fault, and never repeats a value: it may be a secret. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, MAX_ISSUES_NAMED)
    .map((issue) => (issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ${inWords(issue)}` : inWords(issue)))
    .join('; ');
}

/** What people call things: one line, not blank. */
export const nameSchema = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^\P{Cc}*$/u, 'must not hold control characters');

/** A query parameter that may be given several times. */
export const repeated = (one: z.ZodString, max: number): z.ZodType<string[]> =>
  z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(one).min(1).max(max));

export const MAX_PAGE_SIZE = 100;

export const searchSchema = z.string().trim().max(300).optional().describe("Part of a row's text, in any letter case.");

export function assertSortable(field: string, fields: readonly string[]): void {
  if (!fields.includes(field)) throw invalid(`sort: must be one of ${fields.join(', ')}, with - in front to descend`);
}

export const pageQuerySchema = z.object({
  page: z.coerce.number().int().min(1).max(1e9).default(1),
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .default(25)
    .transform((limit) => Math.min(limit, MAX_PAGE_SIZE))
    .describe(`Capped at ${MAX_PAGE_SIZE}.`),
  search: searchSchema,
  sort: z.string().trim().max(100).optional().describe('A field, such as `name`, or `-name` to descend.'),
});
export type PageQuery = z.infer<typeof pageQuerySchema>;

export interface Page<Item> extends Pick<PageQuery, 'page' | 'limit'> {
  readonly items: Item[];
  readonly total: number;
}

/** A date or a time in ISO 8601, as epoch milliseconds. */
export const instantSchema = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be an ISO 8601 date, or a time with its zone')
  .transform((text) => Date.parse(text));
