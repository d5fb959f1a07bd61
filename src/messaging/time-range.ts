// `from` and `to`, as people type them.
import { z } from 'zod';
import { invalid } from '../base/errors.js';
import { DAY_MS, SECOND_MS } from '../base/units.js';
import { parseTimestamp } from './timestamps.js';

const NOT_A_TIME = 'must be a date (2030-01-31), a time (2030-01-31T12:00:00Z), or epoch seconds or milliseconds';

/** Other lengths are more likely a year or a date without its dashes. */
const EPOCH_SECONDS = /^(?:\d{1,3}|\d{9,10})(?:\.\d+)?$/;
const EPOCH_MS = /^\d{13}(?:\.\d+)?$/;
/** In a query, a `+` that was not escaped arrives as a space. */
const SPACE_FOR_PLUS = /(:\d\d(?:[.,]\d+)?) (\d\d(?::?\d\d)?)$/;
const SPACE_BEFORE_ZONE = / (?=Z$|[+-]\d)/i;
const DATE_LENGTH = 'yyyy-mm-dd'.length;

function timeOf(text: string, isEnd: boolean): number | undefined {
  if (EPOCH_SECONDS.test(text)) return Math.round(Number(text) * SECOND_MS);
  if (EPOCH_MS.test(text)) return Math.round(Number(text));
  const iso = text
    .replace(/\s+/g, ' ')
    .replace(/(?:UTC|GMT)$/i, 'Z')
    .replace(SPACE_FOR_PLUS, '$1+$2')
    .replace(SPACE_BEFORE_ZONE, '');
  const time = parseTimestamp(iso)?.time;
  return time !== undefined && isEnd && iso.length === DATE_LENGTH ? time + DAY_MS - 1 : time;
}

/** An optional value. A form sends `step=` for one that was left empty. */
export const unlessBlank = <Value>(schema: z.ZodType<Value>): z.ZodOptional<z.ZodType<Value | undefined>> =>
  z.preprocess((given) => (given === '' || given === null ? undefined : given), schema.optional()).optional();

const boundSchema = (isEnd: boolean): z.ZodOptional<z.ZodType<number | undefined>> =>
  unlessBlank(
    z
      .union([z.string().max(100, NOT_A_TIME), z.number()], NOT_A_TIME)
      .transform((given) => timeOf(String(given).trim(), isEnd))
      .pipe(z.number(NOT_A_TIME)),
  );

/** As epoch milliseconds. A time with no zone is UTC. */
export const fromSchema = boundSchema(false);
export const toSchema = boundSchema(true).describe('Included. A date includes its whole day.');

export function assertInOrder({ from, to }: { readonly from?: number; readonly to?: number }): void {
  if (from !== undefined && to !== undefined && from > to) throw invalid('from: must not be after `to`');
}
