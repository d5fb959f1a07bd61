// The shipped model's tokenizer, over tables that all threads share. It gives the ids that @huggingface/tokenizers
// does, which would hold the vocabulary as 10 MB of objects in each thread.
import { PieceTrie } from './piece-trie.js';
import type { Tokenizer } from './tokenizer.js';
import { CONTROL_PIECES, type Vocabulary } from './vocabulary.js';

const CONTROL = new RegExp(`(${CONTROL_PIECES.join('|')})`);
const START = CONTROL_PIECES.indexOf('<s>');
const END = CONTROL_PIECES.indexOf('</s>');
const UNKNOWN = CONTROL_PIECES.indexOf('<unk>');
const WORDS = /\S+/g;
const WORD_START = '▁';

/** A piece, after the best way to cut what stands before it. */
interface Path {
  readonly id: number;
  readonly score: number;
  readonly previous: Path | undefined;
}

/** Each sum is compared as it is rounded, since near ties must fall as they do in the library. */
function extended(paths: readonly Path[], id: number, score: number): Path {
  let previous = paths[0] as Path;
  for (const path of paths) if (path.score + score > previous.score + score) previous = path;
  return { id, score: previous.score + score, previous };
}

export class UnigramTokenizer implements Tokenizer {
  readonly #trie: PieceTrie;
  readonly #scores: Float64Array;

  constructor({ edges, scores }: Vocabulary) {
    this.#trie = new PieceTrie(edges, CONTROL_PIECES.length);
    this.#scores = scores;
  }

  encode(text: string): { ids: number[] } {
    const ids = [START];
    for (const section of text.split(CONTROL)) {
      const normal = section.normalize('NFKC').toLowerCase();
      const control = CONTROL_PIECES.indexOf(normal);
      if (control >= 0) ids.push(control);
      else
        for (const word of normal.match(WORDS) ?? []) this.#cut(word[0] === WORD_START ? word : WORD_START + word, ids);
    }
    ids.push(END);
    return { ids };
  }

  /** Appends the likeliest pieces, by Viterbi's algorithm. */
  #cut(word: string, ids: number[]): void {
    const endingAt: Path[][] = [[{ id: START, score: 0, previous: undefined }]];
    let start = 0;
    let next = 0;
    let isKnown = false;
    const add = (id: number, end: number): void => {
      endingAt[end] ??= [];
      endingAt[end].push(extended(endingAt[start] as Path[], id, this.#scores[id] as number));
      isKnown ||= end === next;
    };
    for (; start < word.length; start = next) {
      next = start + ((word.codePointAt(start) as number) > 0xffff ? 2 : 1);
      isKnown = false;
      this.#trie.eachPieceAt(word, start, add);
      if (!isKnown) add(UNKNOWN, next);
    }
    const backwards: number[] = [];
    const last = extended(endingAt[word.length] as Path[], END, 0).previous as Path;
    for (let path = last; path.previous; path = path.previous) {
      if (path.id !== UNKNOWN || backwards.at(-1) !== UNKNOWN) backwards.push(path.id);
    }
    for (const id of backwards.reverse()) ids.push(id);
  }
}
