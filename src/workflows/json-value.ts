import { endOfString } from '../base/json-shape.js';

/** A value that never changes, as the text that is stored and, when first asked for, parsed. */
export class JsonValue {
  static readonly NULL = new JsonValue('null');

  readonly text: string;
  #parsed: unknown;

  constructor(text: string) {
    this.text = text;
  }

  /** Undefined becomes null. */
  static of(value: unknown): JsonValue {
    return value instanceof JsonValue ? value : new JsonValue(JSON.stringify(value) ?? 'null');
  }

  get value(): unknown {
    this.#parsed ??= JSON.parse(this.text);
    return this.#parsed;
  }
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A string as it is, nothing as the empty string, and anything else as JSON. */
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

/** Turns the integers that a double would round into strings, so that an id keeps its digits. `json` must be valid. */
export function quoteLongIntegers(json: string): string {
  if (!/\d{16}/.test(json)) return json;
  const tokens = /"|-?\d[\d.eE+-]*/g;
  let result = '';
  let copiedTo = 0;
  for (let token = tokens.exec(json); token; token = tokens.exec(json)) {
    if (token[0] === '"') tokens.lastIndex = endOfString(json, token.index) + 1;
    else if (/^-?\d{16,}$/.test(token[0]) && !Number.isSafeInteger(Number(token[0]))) {
      result += `${json.slice(copiedTo, token.index)}"${token[0]}"`;
      copiedTo = tokens.lastIndex;
    }
  }
  return result + json.slice(copiedTo);
}
