// What charts and alarms take from a publish: its numeric fields, and the time that they were read.
import { z } from 'zod';
import { MINUTE_MS } from '../base/units.js';

const MAX_FIELD_CHARS = 200;
/** A longer list is a waveform, whose samples are no fields. */
const MAX_LIST_ELEMENTS = 64;
/** A clock that was never set starts in 1970, 1980 or 2000. */
const EARLIEST_TIME = Date.UTC(2001, 0, 1);
export const MAX_CLOCK_LEAD_MS = 5 * MINUTE_MS;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

export const readingFieldSchema = z
  .string()
  .min(1)
  .max(MAX_FIELD_CHARS)
  .describe('A key, or a path such as `motor.temp`.');

/** The device's time, unless its clock is plainly wrong. */
export function readingTime(sentAt: number, receivedAt: number): number {
  return sentAt >= EARLIEST_TIME && sentAt <= receivedAt + MAX_CLOCK_LEAD_MS ? sentAt : receivedAt;
}

function numberOf(value: unknown): number {
  if (typeof value === 'string') return DECIMAL.test(value.trim()) ? Number(value) : Number.NaN;
  return typeof value === 'number' || typeof value === 'boolean' ? Number(value) : Number.NaN;
}

function collect(found: Map<string, number>, prefix: string, parent: object, only: string | undefined): void {
  const members = Array.isArray(parent) ? parent.slice(0, MAX_LIST_ELEMENTS) : parent;
  for (const key of Object.keys(members)) {
    const field = prefix + key;
    if (field.length > MAX_FIELD_CHARS || (only !== undefined && !only.startsWith(field))) continue;
    const value = (members as Record<string, unknown>)[key];
    if (typeof value === 'object' && value !== null) {
      collect(found, `${field}.`, value, only);
      continue;
    }
    const number = numberOf(value);
    // As in a service's rules, a key with a dot in it wins over the path that it spells.
    if (field && Number.isFinite(number) && (prefix === '' || !found.has(field))) found.set(field, number);
  }
}

/**
 * The numbers in a publish's data, by field. Data that is no object is the field `value`. A bridge sends many sensors
 * as one entity, so they also go by the first tag, which over MQTT is the topic. With `only`, others may be left out.
 */
export function readingsOf(data: unknown, firstTag: string | undefined, only?: string): Map<string, number> {
  const found = new Map<string, number>();
  const isObject = typeof data === 'object' && data !== null;
  collect(found, '', isObject && !Array.isArray(data) ? data : { value: data }, only);
  // A tag such as `telemetry` tells no sensors apart, and would only double the fields.
  if (firstTag !== undefined && (!isObject || firstTag.includes('/'))) collect(found, '', { [firstTag]: data }, only);
  return found;
}
