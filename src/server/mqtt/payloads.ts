// Turns what a device publishes into messages. JSON stays text throughout, so that numbers keep their digits.
import { isUtf8 } from 'node:buffer';
import type { Plan } from '../../accounts/plan-limits.js';
import { toIso } from '../../base/clock.js';
import { invalid } from '../../base/errors.js';
import { compact, elementsOf, isObjectText, membersOf } from '../../base/json-text.js';
import { DAY_MS, SECOND_MS } from '../../base/units.js';
import { decodeText, markedCharset } from '../../formats/encoding.js';
import { isJson } from '../../formats/is-json.js';
import {
  type Incoming,
  MAX_BATCH_SIZE,
  MAX_TAG_CHARS,
  type MessageType,
  measureData,
} from '../../messaging/incoming.js';
import { parseTimestamp, type Timestamp } from '../../messaging/timestamps.js';

import { ATTRIBUTES, TELEMETRY } from './topics.js';

/** Marks a message whose payload was not text. */
const BASE64_TAG = 'base64';
const END_OF_YEAR_9999 = Date.UTC(10_000, 0);
/** Seconds, microseconds and nanoseconds. A `ts` is in one of them if that puts it this near to now. */
const OTHER_UNITS_MS = [SECOND_MS, 1e-3, 1e-6];
const NEAR_MS = 366 * DAY_MS;
const STRING_OR_BARE_KEY = /"(?:[^"\\]|\\.)*"?|([{,])\s*([\w.-]+)\s*:/gs;
const NO_TAGS: readonly string[] = [];

export interface Payload {
  /** Compact JSON. */
  readonly data: string;
  readonly tags: readonly string[];
  /** Set when it was not JSON, and `data` is a string that holds it. */
  readonly isRaw?: true;
}

/** ThingsBoard takes keys without quotes, and its own examples send `{temperature:25}`. */
const withQuotedKeys = (text: string): string =>
  text.replace(STRING_OR_BARE_KEY, (all, before, key) => (key ? `${before}"${key}":` : all));

/** What is not JSON becomes a string, in Base64 unless it is UTF-8. */
export function readPayload(topic: string, bytes: Buffer): Payload {
  if (!isUtf8(bytes)) {
    // Windows tools save JSON as UTF-16, with a byte order mark.
    const marked = markedCharset(bytes)?.startsWith('utf-16') ? decodeText(bytes) : '';
    if (marked && isJson(marked)) return { data: compact(marked), tags: NO_TAGS };
    return { data: `"${bytes.toString('base64')}"`, tags: [BASE64_TAG], isRaw: true };
  }
  const text = decodeText(bytes, 'utf-8');
  if (isJson(text)) return { data: compact(text), tags: NO_TAGS };
  const quoted = (topic === TELEMETRY || topic === ATTRIBUTES) && withQuotedKeys(text);
  if (quoted && isJson(quoted)) return { data: compact(quoted), tags: NO_TAGS };
  return { data: JSON.stringify(text), tags: NO_TAGS, isRaw: true };
}

export function messageFrom(type: MessageType, { data, tags }: Payload, plan: Plan, timestamp?: Timestamp): Incoming {
  const bytes = measureData(data, plan);
  return { type, data, bytes, tags, timestamp, dest: undefined, expiresAt: undefined, wantsResult: false };
}

function timestampOf(json: string, now: number): Timestamp | undefined {
  const ts: unknown = JSON.parse(json);
  if (ts === null) return undefined;
  const count = typeof ts === 'number' || (typeof ts === 'string' && /^\d+(?:\.\d+)?$/.test(ts)) ? Number(ts) : -1;
  const time = Math.round(count * (OTHER_UNITS_MS.find((unit) => Math.abs(count * unit - now) < NEAR_MS) ?? 1));
  if (time >= 0 && time < END_OF_YEAR_9999) return { time, text: toIso(time) };
  const timestamp = typeof ts === 'string' && parseTimestamp(ts);
  if (!timestamp) throw invalid('ts: must be milliseconds since 1970, or an RFC 3339 time');
  return timestamp;
}

function readingOf(payload: Payload, plan: Plan, now: number): Incoming {
  const { data, tags } = payload;
  const members = isObjectText(data) && data.includes('"ts":') ? membersOf(data) : undefined;
  const ts = members?.get('ts');
  const values = members?.get('values');
  if (!members || !ts || !values) return messageFrom('publish', payload, plan);
  // The SDKs add `metadata` for their own timings. Anything else beside the values is the device's, and stays.
  members.delete('metadata');
  return messageFrom('publish', { data: members.size === 2 ? values : data, tags }, plan, timestampOf(ts, now));
}

/** The messages that a publish stands for. Throws a 400 or a 413, and then none is to be stored. */
export function messagesOf(topic: string, payload: Payload, plan: Plan, now: number): Incoming[] {
  const { data, tags } = payload;
  if (topic === TELEMETRY) {
    if (!data.startsWith('[')) return [readingOf(payload, plan, now)];
    const elements = elementsOf(data);
    if (elements.length > MAX_BATCH_SIZE) throw invalid(`A list has at most ${MAX_BATCH_SIZE} readings.`);
    return elements.map((element) => readingOf({ data: element, tags }, plan, now));
  }
  if (topic === ATTRIBUTES) {
    if (!isObjectText(data)) throw invalid('Attributes must be a JSON object.');
    return [messageFrom('state_update', payload, plan)];
  }
  if (topic.length > MAX_TAG_CHARS) throw invalid(`A topic has at most ${MAX_TAG_CHARS} characters.`);
  return [messageFrom('publish', { data, tags: [topic, ...tags] }, plan)];
}
