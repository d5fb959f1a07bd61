const WORD_START = '▁'.charCodeAt(0);
const SPACE = 0x20;
/** Stands among the ids for a letter that no piece starts with. */
export const UNKNOWN_LETTER = -2;
const NO_PIECE = -1;
const LETTER = /^\p{L}/u;
const SLOT_BITS = 18;
const SLOTS = 1 << SLOT_BITS;
/** A slot holds an edge: the node that it leaves (plus one, so that 0 is free), its character, and its piece. */
const FIELDS = 3;
const ROOT = SLOTS;

/** The slot of an edge, or the free one where it would go. */
function slotOf(edges: Int32Array, node: number, code: number): number {
  let slot = (Math.imul(node, 0x9e3779b1) ^ Math.imul(code, 0x85ebca6b)) >>> (32 - SLOT_BITS);
  while (edges[slot * FIELDS] !== 0 && (edges[slot * FIELDS] !== node + 1 || edges[slot * FIELDS + 1] !== code)) {
    slot = (slot + 1) % SLOTS;
  }
  return slot;
}

/** Builds a trie's table, in shared memory. A piece's id is its index. */
export function edgesOf(pieces: readonly string[]): Int32Array {
  const edges = new Int32Array(new SharedArrayBuffer(SLOTS * FIELDS * Int32Array.BYTES_PER_ELEMENT));
  let edgeCount = 0;
  pieces.forEach((piece, id) => {
    let node = ROOT;
    for (let at = 0; at < piece.length; at++) {
      const slot = slotOf(edges, node, piece.charCodeAt(at));
      if (edges[slot * FIELDS] === 0) {
        if (++edgeCount === SLOTS) throw new Error('The vocabulary is too large for the first stage');
        edges[slot * FIELDS] = node + 1;
        edges[slot * FIELDS + 1] = piece.charCodeAt(at);
        edges[slot * FIELDS + 2] = NO_PIECE;
      }
      node = slot;
    }
    edges[node * FIELDS + 2] = id;
  });
  return edges;
}

/** A vocabulary as a trie in one hash table, in which a node is the slot of the edge that leads to it. */
export class PieceTrie {
  readonly #edges: Int32Array;
  readonly #firstId: number;

  /** Pieces below `firstId` are control tokens, which `cut` never gives. */
  constructor(edges: Int32Array, firstId: number) {
    this.#edges = edges;
    this.#firstId = firstId;
  }

  /** Visits the pieces that start at `start`, shortest first. */
  eachPieceAt(text: string, start: number, visit: (id: number, end: number) => void): void {
    const edges = this.#edges;
    for (let at = start, node = ROOT; at < text.length; at++) {
      node = slotOf(edges, node, text.charCodeAt(at));
      if (edges[node * FIELDS] === 0) return;
      if (edges[node * FIELDS + 2] !== NO_PIECE) visit(edges[node * FIELDS + 2] as number, at + 1);
    }
  }

  /** Cuts lower-case text into the longest pieces, writes their ids to `ids`, and returns how many there are. */
  cut(text: string, ids: Int32Array): number {
    const edges = this.#edges;
    let count = 0;
    // The text is read as if a space stood before it.
    for (let start = -1; start < text.length && count < ids.length; ) {
      let piece = NO_PIECE;
      let next = start + 1;
      const isSpareSpace = start >= 0 && text.charCodeAt(start) <= SPACE && text.charCodeAt(next) <= SPACE;
      for (let at = start, node = ROOT; at < text.length && !isSpareSpace; at++) {
        const code = at < 0 ? SPACE : text.charCodeAt(at);
        node = slotOf(edges, node, code <= SPACE ? WORD_START : code);
        if (edges[node * FIELDS] === 0) break;
        if ((edges[node * FIELDS + 2] as number) < this.#firstId) continue;
        piece = edges[node * FIELDS + 2] as number;
        next = at + 1;
      }
      if (piece !== NO_PIECE) ids[count++] = piece;
      else if (start >= 0 && !isSpareSpace && LETTER.test(text.slice(start, start + 2))) ids[count++] = UNKNOWN_LETTER;
      start = next;
    }
    return count;
  }
}
