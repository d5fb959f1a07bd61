// MISP attributes, alone or in events and objects. https://www.misp-standard.org/rfc/misp-standard-core.html
import {
  cleanLabel,
  type Entry,
  type FeedObject,
  type JsonObject,
  objectsOf,
  parseFlag,
  skipped,
  textOf,
} from './entry.js';
import { type Indicator, parseIndicator } from './indicator.js';

export const NOT_FOR_DETECTION = 'context (to_ids is off)';

/** The types whose value is a whole file's hash or an address. Many others look the same, such as a JA3 fingerprint. */
const MATCHED_TYPES = /^(md5|sha-?1|sha-?256|ur[il]|domain|hostname|ip(-src|-dst)?)$/;
/** Their hashes are those of a part of a program. */
const SECTION_OBJECTS = /^(pe|elf|macho)-section$/;

/** Undefined when the value is not what its type promises. A composite type joins two values with a bar. */
export function readMispValue(type: string, value: string, objectName: string): Indicator[] | undefined {
  if (SECTION_OBJECTS.test(objectName)) return [{ kind: 'unused', sort: objectName }];
  const types = (type === 'malware-sample' ? 'filename|md5' : type).split('|');
  const bar = value.lastIndexOf('|');
  const values = types.length === 2 && bar >= 0 ? [value.slice(0, bar), value.slice(bar + 1)] : [value];
  if (!types.some((part) => MATCHED_TYPES.test(part)) || (type === 'uri' && value.startsWith('/'))) {
    return [{ kind: 'unused', sort: type }];
  }
  const indicators = types.flatMap((part, at) =>
    MATCHED_TYPES.test(part) ? (parseIndicator(values[at]?.trim() ?? '') ?? []) : [],
  );
  return indicators.length > 0 ? indicators : undefined;
}

const isDeleted = (record: JsonObject): boolean => parseFlag(textOf(record.deleted)) === true;

function entriesOf(attribute: JsonObject, object: JsonObject, event: JsonObject): Entry[] {
  if ([attribute, object, event].some(isDeleted)) return [skipped('deleted')];
  // Where it is left out, MISP's default for each of the matched types is on.
  if (!parseFlag(textOf(attribute.to_ids ?? true))) return [skipped(NOT_FOR_DETECTION)];
  const type = textOf(attribute.type).toLowerCase();
  const indicators = type && readMispValue(type, textOf(attribute.value), textOf(object.name));
  if (!indicators) throw new SyntaxError(type ? `Its value is no ${type}` : 'It has no type');
  const label = cleanLabel(textOf(event.info) || textOf(attribute.comment));
  return indicators.map((indicator) => ({ indicator, label, verdict: 'bad' }));
}

export function readAttribute(attribute: JsonObject, object: JsonObject = {}, event: JsonObject = {}): FeedObject {
  // Deleting an object need not touch its attributes.
  const seconds = Math.max(
    ...[attribute, ...(isDeleted(object) ? [object] : [])].map(({ timestamp }) => Number(textOf(timestamp))),
  );
  return {
    id: textOf(attribute.uuid) || undefined,
    modified: seconds * 1000 || undefined,
    entries: () => entriesOf(attribute, object, event),
  };
}

/** Reads an event or an object. Proposals (`ShadowAttribute`) and related events are no part of either. */
export function* readEvent(event: JsonObject): Generator<FeedObject> {
  for (const holder of [event, ...objectsOf(event.Object)]) {
    for (const attribute of objectsOf(holder.Attribute)) yield readAttribute(attribute, holder, event);
  }
}
