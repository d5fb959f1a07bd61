// The shipped vocabulary as tables in shared memory, which are built once for all threads.
import { edgesOf } from './piece-trie.js';

/** They have the first ids. */
export const CONTROL_PIECES: readonly string[] = ['<s>', '<pad>', '</s>', '<unk>'];
/** How much worse than the rarest piece an unknown character scores. */
const UNKNOWN_PENALTY = 10;
const LETTERS = /\p{L}/gu;
/** One of these is a word or a syllable, and not a word that had to be spelled out. */
const SYLLABLE = /[\u3040-\u9fff\uac00-\ud7af]/;

export interface Vocabulary {
  /** Those of a `PieceTrie`. The others are by a piece's id. */
  readonly edges: Int32Array;
  readonly scores: Float64Array;
  readonly letters: Uint8Array;
  readonly isLoneLetter: Uint8Array;
}

/** Takes the pieces and their scores, as tokenizer.json lists them. */
export function shareVocabulary(entries: readonly (readonly [string, number])[]): Vocabulary {
  const pieces = entries.map((entry) => entry[0]);
  const scores = new Float64Array(new SharedArrayBuffer(pieces.length * Float64Array.BYTES_PER_ELEMENT));
  const letters = new Uint8Array(new SharedArrayBuffer(pieces.length));
  const isLoneLetter = new Uint8Array(new SharedArrayBuffer(pieces.length));
  scores.set(entries.map((entry) => entry[1]));
  scores[CONTROL_PIECES.indexOf('<unk>')] = scores.reduce((least, score) => Math.min(least, score)) - UNKNOWN_PENALTY;
  pieces.forEach((piece, id) => {
    letters[id] = piece.match(LETTERS)?.length ?? 0;
    isLoneLetter[id] = Number(letters[id] === 1 && !SYLLABLE.test(piece));
  });
  return { edges: edgesOf(pieces), scores, letters, isLoneLetter };
}
