// The records of an import while they grow. They are bytes from the start, since a million parts as objects would take
// ten times the memory.
import { MAX_WIDTH } from './atom-hash.js';
import { MAX_WORDS, NO_ATOM, PART, type Records, recordsIn } from './layout.js';

const FIRST_BYTES = 1 << 16;

export class RecordHeap {
  records: Records = recordsIn(new ArrayBuffer(FIRST_BYTES));
  /** In words. Address 0 stays unused. */
  length = 1;
  /** The address of each distinct part, in rising order. */
  readonly parts: number[] = [];
  /** An open hash table of those addresses. */
  #slots = new Int32Array(1024);

  /** The address of so many new words. It may replace `records`. */
  allocate(count: number): number {
    const address = this.length;
    this.length += count;
    if (this.length > MAX_WORDS / 2) throw new Error('The body signatures of a database may take at most 1 GB');
    const needed = this.length * 4 + MAX_WIDTH;
    if (needed > this.records.bytes.length) {
      const grown = recordsIn(new ArrayBuffer(2 ** Math.ceil(Math.log2(needed))));
      grown.words.set(this.records.words);
      this.records = grown;
    }
    return address;
  }

  /** The address of the part with these instructions, which is added if it is new. */
  intern(target: number, code: readonly number[]): number {
    const part = this.allocate(PART.instructions + Math.ceil(code.length / 4));
    const { words, bytes } = this.records;
    words[part + PART.header] = (code.length << 8) | target;
    words[part + PART.atom] = NO_ATOM;
    bytes.set(code, (part + PART.instructions) * 4);
    const slot = this.#slotOf(part);
    const known = this.#slots[slot];
    if (known) {
      words.fill(0, part, this.length);
      this.length = part;
      return known;
    }
    this.#slots[slot] = part;
    if (this.parts.push(part) * 2 > this.#slots.length) {
      this.#slots = new Int32Array(this.#slots.length * 4);
      for (const each of this.parts) this.#slots[this.#slotOf(each)] = each;
    }
    return part;
  }

  /** The slot that holds an equal part, or else the free one for it. */
  #slotOf(part: number): number {
    const { words } = this.records;
    const size = PART.instructions + Math.ceil(((words[part + PART.header] as number) >>> 8) / 4);
    let hash = 0;
    for (let index = 0; index < size; index++) {
      hash = Math.imul(hash ^ (words[part + index] as number), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    for (; ; hash++) {
      const slot = hash & (this.#slots.length - 1);
      const other = this.#slots[slot] as number;
      let same = 0;
      while (other !== 0 && same < size && words[other + same] === words[part + same]) same++;
      if (other === 0 || same === size) return slot;
    }
  }
}
