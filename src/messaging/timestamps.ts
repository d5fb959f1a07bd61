// Devices write ISO 8601 in many ways: Python leaves out the zone, C's strftime the colon in it.
import { z } from 'zod';

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)([.,]\d{1,12})?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

export interface Timestamp {
  /** RFC 3339, and exactly as given if it was that already. */
  readonly text: string;
  readonly time: number;
}

function zoneOf(zone = 'Z'): string {
  return zone.length === 1 ? 'Z' : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
}

/** A time with no zone is UTC. */
export function parseTimestamp(given: string): Timestamp | undefined {
  const [, date, minute = '00:00', second = '00', fraction = '', zone] = TIMESTAMP.exec(given) ?? [];
  if (!date) return undefined;
  // Date.parse turns 30 February into a day in March.
  if (new Date(date).getUTCDate() !== Number(date.slice(-2))) return undefined;
  const rest = fraction.replace(',', '.') + zoneOf(zone);
  const time = Date.parse(`${date}T${minute}:${second === '60' ? '59' : second}${rest}`);
  return Number.isNaN(time) ? undefined : { text: `${date}T${minute}:${second}${rest}`, time };
}

export const NOT_A_TIMESTAMP = 'must be an RFC 3339 time, such as 2030-01-31T12:00:00Z';

/** As epoch milliseconds. */
export const timeSchema = z
  .string()
  .transform((text) => parseTimestamp(text)?.time)
  .pipe(z.number(NOT_A_TIMESTAMP));
