// Finds the JSON values in a text: one, a list, a line each, server-sent events, or some amid prose.
import type { Traffic } from './agent-payload.js';
import { JsonTrafficReader } from './json-traffic.js';
import { readLooseJson } from './loose-json.js';
import { type Fragment, StreamJoiner } from './stream-joiner.js';
import { addStreamed } from './streamed-traffic.js';

const VALUE_START = /\{\s{0,200}["'\w]|\[\s{0,200}\{/g;
const BETWEEN_VALUES = /^(?:[\s,[\]]|data:|```(?:json)?|<\/?tool_call>)*$/;
/** The lines of server-sent events that carry no JSON. */
const EVENT_FIELD = /^(?:(?:event|id|retry): ?[\w.:-]{0,100}|:[\w :.+-]{0,60}|data: ?\[DONE\])\r?$/gm;
const STREAM_END = /^data: ?\[DONE\]/m;
/** What is left of a line that was cut before its JSON, or its field's name, could be recognised. */
const CUT_LINE = /(?:^|\n)(?:[a-z]{1,5}|(?:data: ?)?(?:\{|\[[A-Z]{0,4}))$/;
const MAX_SEPARATOR_LENGTH = 16_384;
const FRAGMENT_MARKER = /delta\W|Delta|_chunks|MessageChunk|"(?:candidates|chunk|done|finish_reason)"/;

function isSeparator(gap: string): boolean {
  return gap.length <= MAX_SEPARATOR_LENGTH && BETWEEN_VALUES.test(gap.replace(EVENT_FIELD, ''));
}

/** Reads every JSON value in the text, and tells whether there was nothing else. */
export function readJsonValues(text: string, traffic: Traffic, stream = new StreamJoiner()): boolean {
  let isStructured = true;
  let end = 0;
  VALUE_START.lastIndex = /^\s*"[{[]/.test(text) ? text.length : 0;
  let start = VALUE_START.lastIndex > 0 ? text.indexOf('"') : VALUE_START.exec(text)?.index;
  while (start !== undefined) {
    const { node, faultAt, resumeAt } = readLooseJson(text, start);
    isStructured &&= start < end || isSeparator(text.slice(end, start));
    traffic.isDamaged ||= faultAt !== undefined;
    if (node && !new JsonTrafficReader(traffic, stream, faultAt).read(node, 'data', '')) traffic.unknownAt ??= start;
    end = Math.max(end, faultAt ?? resumeAt);
    VALUE_START.lastIndex = resumeAt;
    start = VALUE_START.exec(text)?.index;
  }
  const tail = text.slice(end);
  const wholeLines = stream.all.size > 0 ? tail.replace(CUT_LINE, '') : tail;
  traffic.isDamaged ||= wholeLines !== tail;
  if (STREAM_END.test(tail)) stream.closeAll();
  addStreamed(stream, traffic);
  return isStructured && end > 0 && isSeparator(wholeLines);
}

/** The fragments of each text, and of each call's arguments, that a stream has split. */
export function readSplitTexts(text: string): (readonly Fragment[])[] {
  if (!text.includes('{') || !FRAGMENT_MARKER.test(text)) return [];
  const stream = new StreamJoiner();
  readJsonValues(text, { parts: [], calls: [], isDamaged: false }, stream);
  return Array.from(stream.all, ({ fragments }) => fragments).filter((fragments) => fragments.length > 1);
}
