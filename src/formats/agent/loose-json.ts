// JSON as models and logs write it: single quotes, bare keys, Python's constants, trailing commas, raw line breaks.
// Unlike JSON.parse, it keeps offsets, starts anywhere in a text, and returns what it read before a fault.
import type { ArgumentValue } from './agent-payload.js';

export const MAX_JSON_DEPTH = 100;

interface Located {
  readonly start: number;
  end: number;
}
export interface ScalarNode extends Located {
  readonly type: 'scalar';
  readonly value: string | number | boolean | null;
}
export interface ArrayNode extends Located {
  readonly type: 'array';
  readonly items: JsonNode[];
}
export interface ObjectNode extends Located {
  readonly type: 'object';
  /** Of two equal keys the later wins, as in the parsers that tools use. */
  readonly members: Map<string, JsonNode>;
}
export type JsonNode = ScalarNode | ArrayNode | ObjectNode;

export interface JsonReading {
  readonly node: JsonNode | undefined;
  /** Where reading failed. Every node that ends there or later is unfinished. */
  readonly faultAt: number | undefined;
  /** Where a search for further values should go on. */
  readonly resumeAt: number;
}

const WORD = /[\w$.+-]+/y;
const STRING_STOPS = { '"': /["\\]/g, "'": /['\\]/g };
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };
const CONSTANTS = new Map<string, boolean | null>([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['null', null],
  ['None', null],
  ['NaN', null],
]);

/** For a shorter string, an exception would cost more than `JSON.parse` saves. */
const MIN_PARSED_CHARS = 256;

function undoEscapes(raw: string): string {
  try {
    if (raw.length >= MIN_PARSED_CHARS) return JSON.parse(`"${raw}"`) as string;
  } catch {
    // It is not strict JSON.
  }
  return raw.replace(/\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|[nrtbf"'\\/])/g, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

class Reader {
  position: number;
  failed = false;
  /** A stray quote in prose can swallow a real value, so a failed reading gives its last string back. */
  lastStringStart = -1;

  constructor(
    private readonly text: string,
    start: number,
  ) {
    this.position = start;
  }

  value(depth: number): JsonNode | undefined {
    const next = this.peek();
    const start = this.position;
    if (next === '{' || next === '[' || next === '(') {
      if (depth >= MAX_JSON_DEPTH) return this.fail();
      return next === '[' ? this.array(depth) : this.object(depth, next === '{' ? '}' : ')');
    }
    const value = next === '"' || next === "'" ? this.string(next) : this.literal();
    return value === undefined ? this.fail() : { type: 'scalar', value, start, end: this.position };
  }

  /** Parentheses hold keyword arguments: `(city="Oslo")`. */
  private object(depth: number, closer: string): ObjectNode {
    const node: ObjectNode = { type: 'object', members: new Map(), start: this.position, end: this.position };
    this.sequence(node, closer, () => {
      const next = this.peek();
      const key = next === '"' || next === "'" ? this.string(next) : this.word();
      const separator = this.peek();
      if (key === undefined || (separator !== ':' && separator !== '=')) return this.fail();
      this.position++;
      const value = this.value(depth + 1);
      if (value) node.members.set(key, value);
    });
    return node;
  }

  private array(depth: number): ArrayNode {
    const node: ArrayNode = { type: 'array', items: [], start: this.position, end: this.position };
    this.sequence(node, ']', () => {
      const item = this.value(depth + 1);
      if (item) node.items.push(item);
    });
    return node;
  }

  private sequence(node: Located, closer: string, readEntry: () => void): void {
    this.position++;
    while (!this.failed && this.peek() !== closer) {
      readEntry();
      if (this.failed) break;
      const next = this.peek();
      if (next === ',') this.position++;
      else if (next !== closer) this.fail();
    }
    node.end = this.position + 1;
    if (!this.failed) this.position++;
  }

  private string(quote: '"' | "'"): string {
    const stops = STRING_STOPS[quote];
    const start = this.position + 1;
    this.lastStringStart = start;
    let hasEscapes = false;
    stops.lastIndex = start;
    let found = stops.test(this.text);
    while (found && this.text[stops.lastIndex - 1] === '\\') {
      hasEscapes = true;
      stops.lastIndex++;
      found = stops.test(this.text);
    }
    if (!found) this.fail();
    this.position = found ? stops.lastIndex : this.text.length;
    const raw = this.text.slice(start, found ? this.position - 1 : undefined);
    return hasEscapes ? undoEscapes(raw) : raw;
  }

  private literal(): number | boolean | null | undefined {
    const word = this.word();
    if (word === undefined) return undefined;
    const number = Number(word);
    return Number.isNaN(number) ? CONSTANTS.get(word) : number;
  }

  private word(): string | undefined {
    WORD.lastIndex = this.position;
    const word = WORD.exec(this.text)?.[0];
    this.position += word?.length ?? 0;
    return word;
  }

  private peek(): string | undefined {
    while (this.text.charCodeAt(this.position) <= 0x20) this.position++;
    return this.text[this.position];
  }

  private fail(): undefined {
    this.failed = true;
    return undefined;
  }
}

export function readLooseJson(text: string, start: number): JsonReading {
  const reader = new Reader(text, start);
  const node = reader.value(0);
  if (!reader.failed) return { node, faultAt: undefined, resumeAt: reader.position };
  const resumeAt = reader.lastStringStart >= 0 ? reader.lastStringStart : Math.max(reader.position, start + 1);
  return { node, faultAt: reader.position, resumeAt };
}

export function stringOf(node: JsonNode | undefined): string | undefined {
  return node?.type === 'scalar' && typeof node.value === 'string' ? node.value : undefined;
}

/** The first of these members that is not null. Python's SDKs write every field, set or not. */
export function memberOf(node: JsonNode | undefined, ...keys: readonly string[]): JsonNode | undefined {
  if (node?.type !== 'object') return undefined;
  for (const key of keys) {
    const member = node.members.get(key);
    if (member && (member.type !== 'scalar' || member.value !== null)) return member;
  }
  return undefined;
}

/** The string under the first of these keys, or an empty one. */
export function textOf(node: JsonNode | undefined, ...keys: readonly string[]): string {
  return stringOf(memberOf(node, ...keys)) ?? '';
}

export function itemsOf(node: JsonNode | undefined): readonly JsonNode[] {
  return node?.type === 'array' ? node.items : [];
}

export function plainValue(node: JsonNode): ArgumentValue {
  if (node.type === 'scalar') return node.value;
  if (node.type === 'array') return node.items.map(plainValue);
  return Object.fromEntries(Array.from(node.members, ([key, member]) => [key, plainValue(member)]));
}
