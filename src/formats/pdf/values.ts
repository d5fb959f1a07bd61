import { decodeText, markedCharset } from '../encoding.js';

/** A pointer to a numbered object. */
export class Reference {
  constructor(readonly objectNumber: number) {}
}

/** A bare word: `obj`, `stream`, or an operator of a page's content. */
export class Keyword {
  constructor(readonly word: string) {}
}

export class Stream {
  constructor(
    readonly dictionary: Dictionary,
    /** The bytes as stored: still compressed, and perhaps encrypted. */
    readonly raw: Buffer,
    readonly number: number,
    readonly generation: number,
  ) {}
}

export type Dictionary = Map<string, Value>;

/** A name is a `string`, without its slash. A PDF string is a `Buffer`. */
export type Value = number | boolean | null | string | Buffer | Reference | Stream | Dictionary | Value[];

/** Follows references; anything else comes back as it is. */
export type Resolve = (value: Value | undefined) => Value | undefined;

export function dictionaryOf(value: Value | undefined): Dictionary | undefined {
  if (value instanceof Stream) return value.dictionary;
  return value instanceof Map ? value : undefined;
}

/** Forms and patterns have a bounding box. Some programs give one to images too. */
export const isDrawing = (dictionary: Dictionary): boolean =>
  dictionary.has('BBox') && (dictionary.get('Subtype') !== 'Image' || dictionary.has('PatternType'));

/** Many keys take one value or an array of them. */
export function listOf(value: Value | undefined): Value[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function numberOr(value: Value | undefined, fallback: number): number {
  return typeof value === 'number' ? value : fallback;
}

/** Reads a text string, whose byte order mark tells its encoding. */
export const textOf = (bytes: Buffer): string => decodeText(bytes, markedCharset(bytes) ?? 'latin1');

/** Calls `visit` for every dictionary written inside `value`. References are not followed. */
export function forEachDictionary(value: Value, visit: (dictionary: Dictionary) => void): void {
  if (typeof value !== 'object') return;
  const dictionary = dictionaryOf(value);
  if (dictionary) {
    visit(dictionary);
    for (const entry of dictionary.values()) forEachDictionary(entry, visit);
  } else if (Array.isArray(value)) {
    for (const entry of value) forEachDictionary(entry, visit);
  }
}
