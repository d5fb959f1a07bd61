// The SQL behind a list's `search` and `sort`.
import { parseSort } from '../base/text-order.js';
import { assertSortable } from '../base/validation.js';

/** The SQL of each field that a list sorts by, under its name in the API. */
export interface ListFields {
  /** These are also searched. */
  readonly text: Readonly<Record<string, string>>;
  readonly values?: Readonly<Record<string, string>>;
}

export const searchTest = ({ text }: ListFields, parameter = '?'): string =>
  `instr(folded(concat_ws(char(10), ${Object.values(text).join(', ')})), folded(${parameter}))`;

/** As `whereClause` takes it. */
export const searchIn = (fields: ListFields, search: string | undefined): Record<string, unknown> =>
  search ? { [searchTest(fields)]: search } : {};

/** `usual` also settles ties, so that pages neither repeat nor skip a row. */
export function orderOf({ text, values = {} }: ListFields, sort: string | undefined, usual: string): string {
  if (!sort) return usual;
  const { field, isDescending } = parseSort(sort);
  assertSortable(field, Object.keys({ ...text, ...values }));
  return `${values[field] ?? `sort_key(${text[field]})`} ${isDescending ? 'DESC' : 'ASC'} NULLS LAST, ${usual}`;
}

/** Sorts by a word's place in `words`, which must come from our source. */
export const rankOf = (column: string, words: readonly string[]): string =>
  `CASE ${column} ${words.map((word, rank) => `WHEN '${word}' THEN ${rank}`).join(' ')} END`;
