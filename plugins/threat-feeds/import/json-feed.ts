// Feeds in JSON: STIX, MISP and Microsoft Defender's indicators, in the wrappers that their exports and APIs add.
import { readFileSync } from 'node:fs';
import type { SourceFile } from 'sallyport/plugin';
import { decodeStart, isJson } from '#formats';
import { columnsOf } from './columns.js';
import { type Entry, type FeedObject, type JsonObject, objectsOf, skipped, textOf } from './entry.js';
import { readAttribute, readEvent } from './misp.js';
import { readRow } from './row.js';
import { readStixObject } from './stix.js';

const MAX_FILE_BYTES = 256 * 1024 * 1024;
const MAX_WRAPPER_DEPTH = 5;
/** A STIX bundle or TAXII envelope, MISP's `restSearch` and its events, and Defender's OData. */
const WRAPPERS = ['objects', 'response', 'Event', 'Object', 'value'];
const SIGNS = [
  /"id"\s*:\s*"(bundle|indicator)--|"spec_version"\s*:\s*"2\.|"pattern_type"\s*:\s*"stix"/,
  /"type"\s*:\s*"bundle"[^{]{0,200}"objects"/,
  /"Event"\s*:\s*\{\s*"(?!\$|type"|properties")|"Attribute"\s*:\s*\[\s*\{/,
  /"to_ids"\s*:[^{}]{0,2000}"value"\s*:\s*"|"value"\s*:\s*"[^{}]{0,2000}"to_ids"\s*:/,
  /"indicatorValue"\s*:\s*"/,
];
const DAMAGED_LINE: FeedObject = {
  entries: () => [{ ...skipped('unreadable object'), problem: 'A line is not JSON' }],
};

export function isJsonFeed(file: SourceFile): boolean {
  const head = decodeStart(file.head());
  // Behind a comment it is no JSON, but is better reported as such than read as a list of whatever hashes it holds.
  const body = head.trimStart().replace(/^(?:(?:\/\/|#|```).*\r?\n)+/, '');
  return /^\s*(\[\s*)?\{/.test(body) && SIGNS.some((sign) => sign.test(head));
}

function readDefenderIndicator(record: JsonObject): FeedObject {
  return {
    entries(): Entry[] {
      const entries = readRow(Object.values(record).map(textOf), columnsOf(Object.keys(record)));
      if (!entries) throw new SyntaxError('An indicatorValue is no hash, URL, domain or IP address');
      return entries;
    },
  };
}

function* objectsIn(value: unknown, depth = 0): Generator<FeedObject> {
  for (const record of objectsOf(value)) {
    const wrapper = WRAPPERS.find((name) => typeof record[name] === 'object');
    const isStix = 'pattern' in record || textOf(record.id).startsWith(`${textOf(record.type)}--`);
    if (isStix && record.type !== 'bundle') yield readStixObject(record);
    else if ('indicatorValue' in record) yield readDefenderIndicator(record);
    // An attribute that a search found names its event and object, and not the other way round.
    else if ('type' in record && 'value' in record)
      yield readAttribute(record, objectsOf(record.Object)[0], objectsOf(record.Event)[0]);
    else if ('Attribute' in record || 'info' in record) yield* readEvent(record);
    else if (wrapper && depth < MAX_WRAPPER_DEPTH) yield* objectsIn(record[wrapper], depth + 1);
    else yield { entries: () => [skipped('JSON of another kind')] };
  }
}

/** Throws a SyntaxError that says why the file cannot be read. */
export function* readJsonFeed(file: SourceFile): Generator<FeedObject> {
  if (file.size > MAX_FILE_BYTES) throw new SyntaxError('A feed in JSON may have at most 256 MB; split it');
  const head = file.head();
  const text = decodeStart(head.length === file.size ? head : readFileSync(file.path)).trim();
  // JSON Lines has a whole object on its first line, and another on the next.
  const isLines = /^\{[^\n]*\}\r?\n\s*\{/.test(text) && isJson(text.slice(0, text.indexOf('\n')));
  if (!isLines) yield* objectsIn(JSON.parse(text));
  else for (const line of text.split(/\n\s*/)) yield* isJson(line) ? objectsIn(JSON.parse(line)) : [DAMAGED_LINE];
}
