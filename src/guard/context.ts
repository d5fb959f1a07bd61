// Builds the earlier turns that go with a scan, in Anthropic's message format and within a size.
import { KB } from '../base/units.js';

/** The hook's, which must read its context anew for every call. */
export const MAX_CONTEXT_CHARS = 128 * KB;
const MAX_TURN_CHARS = 48 * KB;
/** An MCP connection's. It is below the server's 2 MB in any script. */
const MAX_CONNECTION_CHARS = 512 * KB;
const MAX_DEPTH = 12;

export type JsonObject = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export interface Turn {
  readonly role: 'user' | 'assistant';
  readonly content: unknown;
}

/** A copy of at most about `maxChars`. A long text keeps its start and its end, and media is left out. */
function abridged(whole: unknown, maxChars = MAX_TURN_CHARS): unknown {
  let left = maxChars;
  function copy(value: unknown, depth: number): unknown {
    left -= 8;
    if (typeof value === 'string') {
      if (value.length > KB && /^[\w+/=-]+$/.test(value.slice(0, KB))) return '';
      // A quarter stays for what follows, such as a path after a file's content.
      const half = Math.max(0, Math.floor(left * 0.375));
      const kept = value.length > 2 * half ? `${value.slice(0, half)}\n${value.slice(value.length - half)}` : value;
      left -= kept.length;
      return kept;
    }
    if (typeof value !== 'object' || value === null) return value;
    const entries: [string, unknown][] = [];
    for (const [key, member] of depth < MAX_DEPTH ? Object.entries(value) : []) {
      left -= key.length;
      if (left <= 0) break;
      entries.push([key, copy(member, depth + 1)]);
    }
    return Array.isArray(value) ? entries.map(([, member]) => member) : Object.fromEntries(entries);
  }
  return copy(whole, 0);
}

export const textTurn = (role: Turn['role'], text: string): Turn => ({ role, content: abridged(text) });

export const callTurn = (name: unknown, input: unknown): Turn => ({
  role: 'assistant',
  content: [{ type: 'tool_use', name: String(name).slice(0, KB), input: abridged(input ?? {}) }],
});

export const resultTurn = (content: unknown, maxChars?: number): Turn => ({
  role: 'user',
  content: [{ type: 'tool_result', content: abridged(content, maxChars) }],
});

export const sizeOf = (turn: Turn): number => JSON.stringify(turn).length;

/** A connection's latest calls and results. */
export class RecentTurns {
  readonly turns: Turn[] = [];
  #size = 0;

  addCall(name: unknown, input: unknown): void {
    this.#add(callTurn(name, input));
  }

  addResult(content: unknown): void {
    this.#add(resultTurn(content, MAX_CONNECTION_CHARS / 2));
  }

  #add(turn: Turn): void {
    this.turns.push(turn);
    this.#size += sizeOf(turn);
    while (this.#size > MAX_CONNECTION_CHARS) this.#size -= sizeOf(this.turns.shift() as Turn);
  }
}
