import type { TextRange } from './text-view.js';

export interface StringMatch extends TextRange {
  /** Which of the strings it is. */
  readonly index: number;
}

const ROOT = 0;
const NONE = -1;

/** Finds any number of strings in one pass over a text: Aho-Corasick, with the trie's edges in one hash table. */
export class StringFinder {
  readonly #strings: readonly string[];
  /** Open addressing. A slot holds the node that an edge leads to, and the node knows the edge. */
  readonly #slots: Int32Array;
  readonly #parent: Int32Array;
  readonly #unit: Uint16Array;
  readonly #fallback: Int32Array;
  /** The longest string that ends at each node. */
  readonly #longest: Int32Array;
  #nodes = 1;

  constructor(strings: readonly string[]) {
    const capacity = strings.reduce((sum, { length }) => sum + length, 1);
    this.#strings = strings;
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(capacity * 1.5)));
    this.#parent = new Int32Array(capacity);
    this.#unit = new Uint16Array(capacity);
    this.#fallback = new Int32Array(capacity);
    this.#longest = new Int32Array(capacity).fill(NONE);
    // Level by level, since a node's fallback lies above it.
    const reached = new Int32Array(strings.length);
    let open = [...strings.keys()].filter((index) => strings[index] !== '');
    for (let depth = 0; open.length > 0; depth++) {
      open = open.filter((index) => {
        const string = strings[index] as string;
        const node = this.#insert(reached[index] as number, string.charCodeAt(depth));
        reached[index] = node;
        if (depth + 1 === string.length) this.#longest[node] = index;
        return depth + 1 < string.length;
      });
    }
  }

  /** For each place where a string ends, the longest that does. */
  *findIn(text: string): Generator<StringMatch> {
    let node = ROOT;
    for (let at = 0; at < text.length; at++) {
      node = this.#advance(node, text.charCodeAt(at));
      const index = this.#longest[node] as number;
      if (index !== NONE) yield { index, start: at + 1 - (this.#strings[index] as string).length, end: at + 1 };
    }
  }

  #slotOf(node: number, unit: number): number {
    const mask = this.#slots.length - 1;
    const mixed = Math.imul(node, 0x9e3779b1) ^ Math.imul(unit, 0x85ebca6b);
    for (let slot = (mixed ^ (mixed >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const child = this.#slots[slot] as number;
      if (child === ROOT || (this.#parent[child] === node && this.#unit[child] === unit)) return slot;
    }
  }

  #advance(from: number, unit: number): number {
    for (let node = from; ; node = this.#fallback[node] as number) {
      const child = this.#slots[this.#slotOf(node, unit)] as number;
      if (child !== ROOT || node === ROOT) return child;
    }
  }

  #insert(parent: number, unit: number): number {
    const slot = this.#slotOf(parent, unit);
    if (this.#slots[slot] !== ROOT) return this.#slots[slot] as number;
    const node = this.#nodes++;
    const fallback = parent === ROOT ? ROOT : this.#advance(this.#fallback[parent] as number, unit);
    this.#parent[node] = parent;
    this.#unit[node] = unit;
    this.#fallback[node] = fallback;
    this.#longest[node] = this.#longest[fallback] as number;
    this.#slots[slot] = node;
    return node;
  }
}
