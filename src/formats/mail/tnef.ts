// TNEF (winmail.dat): a signature and a key, then attributes [level, id, type, length, value, checksum].
// Two of them hold lists of MAPI properties.
import { gap, type Part, strayData, TRAILING_DATA, type UnpackBudget } from '../archive/part.js';
import {
  ANSI_STRING,
  ATTACHMENT_DATA,
  BINARY,
  BODY,
  type Property,
  propertyParts,
  SHORT_FILE_NAME,
  SUBJECT,
  UNICODE_STRING,
} from './mapi.js';

const FILE_HEADER_BYTES = 6;
const ATTRIBUTE_HEADER_BYTES = 9;
const CHECKSUM_BYTES = 2;
const GUID_BYTES = 16;
const MAX_PROPERTIES = 100_000;

const NEXT_ATTACHMENT = 0x9002;
const PROPERTY_LISTS = new Set([0x9003, 0x9005]);
const PROPERTY_OF_ATTRIBUTE = new Map([
  [0x8004, SUBJECT],
  [0x800c, BODY],
  [0x800f, ATTACHMENT_DATA],
  [0x8010, SHORT_FILE_NAME],
]);

const OBJECT = 0x000d;
const MANY_VALUES = 0x1000;
const FIRST_NAMED_ID = 0x8000;
const TYPES_WITH_LENGTH = new Set([OBJECT, ANSI_STRING, UNICODE_STRING, BINARY]);
const EIGHT_BYTE_TYPES = new Set([0x05, 0x06, 0x07, 0x14, 0x40]);
const GUID_TYPE = 0x48;

/** Adds to `properties`. False when the list is corrupt. */
function readProperties(list: Buffer, properties: Property[]): boolean {
  let at = 0;
  const take = (length: number): Buffer => {
    const start = at;
    at += Math.ceil(length / 4) * 4;
    return list.subarray(start, start + length);
  };
  const word = (): number => {
    at += 4;
    return at <= list.length ? list.readUInt32LE(at - 4) : 0;
  };
  for (let count = word(); count > 0 && at <= list.length; count--) {
    const tag = word();
    const id = tag >>> 16;
    const type = tag & 0xffff & ~MANY_VALUES;
    if (id >= FIRST_NAMED_ID) {
      take(GUID_BYTES);
      take(word() === 0 ? 4 : word());
    }
    const hasLength = TYPES_WITH_LENGTH.has(type);
    const fixedBytes = type === GUID_TYPE ? GUID_BYTES : EIGHT_BYTE_TYPES.has(type) ? 8 : 4;
    for (let values = hasLength || tag & MANY_VALUES ? word() : 1; values > 0 && at <= list.length; values--) {
      const value = take(hasLength ? word() : fixedBytes);
      if (properties.length === MAX_PROPERTIES) return false;
      if (hasLength) properties.push({ id, type, value: type === OBJECT ? value.subarray(GUID_BYTES) : value });
    }
  }
  return at < list.length + 4;
}

export function* tnefParts(bytes: Buffer, budget: UnpackBudget): Generator<Part> {
  let properties: Property[] = [];
  let isDamaged = false;
  let at = FILE_HEADER_BYTES;
  while (at + ATTRIBUTE_HEADER_BYTES <= bytes.length && (bytes[at] === 1 || bytes[at] === 2)) {
    const attribute = bytes.readUInt16LE(at + 1);
    const end = at + ATTRIBUTE_HEADER_BYTES + bytes.readUInt32LE(at + 5);
    const value = bytes.subarray(at + ATTRIBUTE_HEADER_BYTES, end);
    at = end + CHECKSUM_BYTES;

    if (attribute === NEXT_ATTACHMENT || properties.length >= MAX_PROPERTIES) {
      yield* propertyParts(properties, budget);
      properties = [];
    }
    const id = PROPERTY_OF_ATTRIBUTE.get(attribute);
    if (id !== undefined) properties.push({ id, type: ANSI_STRING, value });
    else if (PROPERTY_LISTS.has(attribute) && !readProperties(value, properties)) isDamaged = true;
  }
  if (at > bytes.length) yield gap('truncated');
  // A line break may follow the last attribute.
  else if (isDamaged || /[^\r\n\0]/.test(bytes.toString('latin1', at, at + ATTRIBUTE_HEADER_BYTES)))
    yield gap('damaged');
  yield* propertyParts(properties, budget);
  yield* strayData(TRAILING_DATA, bytes.subarray(at));
}
