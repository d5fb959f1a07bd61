/** Finds many ASCII literals at once, whatever their case, in one pass (an Aho-Corasick automaton). */
export class LiteralMatcher {
  /** Bytes that occur in no literal share column 0. */
  readonly #columnOfByte = new Uint8Array(256);
  readonly #columns: number;
  /** A row for each state. A cell is where the next state's row starts, complemented if a literal ends there. */
  readonly #table: Int32Array;
  /** For each state, the literals that end in it. */
  readonly #endings: number[][] = [[]];

  constructor(literals: readonly string[]) {
    const lowered = literals.map((literal) => literal.toLowerCase());
    const alphabet = [...new Set(lowered.join(''))];
    alphabet.forEach((character, index) => {
      this.#columnOfByte[character.charCodeAt(0)] = index + 1;
      this.#columnOfByte[character.toUpperCase().charCodeAt(0)] = index + 1;
    });
    this.#columns = alphabet.length + 1;
    const next = this.#buildTrie(lowered);
    this.#fillFallbacks(next);
    this.#table = next.map((state) =>
      this.#endings[state]?.length ? ~(state * this.#columns) : state * this.#columns,
    );
  }

  /** Calls `found` with the literal's index and the offset just past it, in order of that offset. */
  scan(bytes: Uint8Array, found: (literal: number, end: number) => void): void {
    const table = this.#table;
    const columnOfByte = this.#columnOfByte;
    let row = 0;
    for (let at = 0; at < bytes.length; at++) {
      row = table[row + (columnOfByte[bytes[at] as number] as number)] as number;
      if (row >= 0) continue;
      row = ~row;
      for (const literal of this.#endings[row / this.#columns] as number[]) found(literal, at + 1);
    }
  }

  #buildTrie(literals: readonly string[]): Int32Array {
    const next = new Int32Array((literals.join('').length + 1) * this.#columns);
    literals.forEach((literal, index) => {
      let state = 0;
      for (const character of literal) {
        const cell = state * this.#columns + (this.#columnOfByte[character.charCodeAt(0)] as number);
        if (next[cell] === 0) next[cell] = this.#endings.push([]) - 1;
        state = next[cell] as number;
      }
      this.#endings[state]?.push(index);
    });
    return next.subarray(0, this.#endings.length * this.#columns);
  }

  /** Where the trie has no edge, goes where the longest suffix that is in the trie would go. */
  #fillFallbacks(next: Int32Array): void {
    const queue = [{ state: 0, suffix: 0 }];
    for (const { state, suffix } of queue) {
      for (let column = 0; column < this.#columns; column++) {
        const child = next[state * this.#columns + column] as number;
        const fallback = state === 0 ? 0 : (next[suffix * this.#columns + column] as number);
        if (child === 0) {
          next[state * this.#columns + column] = fallback;
        } else {
          this.#endings[child]?.push(...(this.#endings[fallback] as number[]));
          queue.push({ state: child, suffix: fallback });
        }
      }
    }
  }
}
