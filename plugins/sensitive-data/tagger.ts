// Finds people's names and street addresses with the model in models/personal-data.
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import type { TextRange } from 'sallyport/formats';
import { matchesOf } from '#detection';
import { type OnnxModel, openOnnxModel } from '#formats';

/** In the order of the model's outputs, which has one for other words, then "begins" and "continues" for each. */
export const TAGGED_TYPES = ['person-name', 'street-address'] as const;
const LABELS = { 'person-name': "Person's name", 'street-address': 'Street address' } as const;
const OUTPUTS = 1 + 2 * TAGGED_TYPES.length;

export interface TaggedMatch extends TextRange {
  readonly type: (typeof TAGGED_TYPES)[number];
  readonly label: string;
  readonly kind: 'personal';
  readonly confidence: number;
}

/** As in training, but for the first choice: an encoded run would be thousands of words. */
const WORD = /[\w+/=-]{48,4096}|[\p{L}\p{M}]{1,64}|\d{1,64}|\S/gu;
const MAX_WORD_PIECES = 5;
const [UNKNOWN, START, END] = [100, 101, 102];
const CACHED_WORDS = 20_000;
/** A window's words are labelled with up to this much context on each side. The model takes 128 tokens. */
const WINDOW_TOKENS = 80;
const CONTEXT_TOKENS = 12;
const MIN_ODDS = 0.5;
/** A model's opinion is never as sure as a shape. */
const MAX_CONFIDENCE = 0.85;
const LETTER_OR_DIGIT = /[\p{L}\d]/u;

interface Word extends TextRange {
  readonly ids: readonly number[];
  /** Its capitals and the space before it, which the pieces do not show. */
  readonly shape: number;
}

interface Tag {
  readonly word: Word;
  readonly type: TaggedMatch['type'] | undefined;
  readonly begins: boolean;
  readonly odds: number;
}

function shapeOf(word: string, gap: string): number {
  const rest = word.slice(1);
  const capitals = [word === word.toLowerCase(), rest === rest.toLowerCase(), word === word.toUpperCase(), true];
  return 1 + capitals.indexOf(true) + 4 * (gap.includes('\n') ? 2 : Math.min(gap.length, 1));
}

function tagOf(word: Word, logits: Float32Array): Tag {
  const weights = Array.from(logits, Math.exp);
  const total = weights.reduce((sum, weight) => sum + weight);
  for (const [index, type] of TAGGED_TYPES.entries()) {
    const [begins = 0, continues = 0] = weights.slice(1 + 2 * index);
    const odds = (begins + continues) / total;
    if (odds > MIN_ODDS) return { word, type, begins: begins > continues, odds };
  }
  return { word, type: undefined, begins: false, odds: 0 };
}

/** How many words from `from` on, in the direction of `step`, fit in so many tokens. */
function countFitting(words: readonly Word[], from: number, step: 1 | -1, tokens: number): number {
  let count = 0;
  for (let left = tokens; ; count++) {
    left -= words[from + count * step]?.ids.length ?? Infinity;
    if (left < 0) return count;
  }
}

/** The value that a run of words with one type spells, less the punctuation at its ends. */
function matchOf(text: string, run: readonly Tag[]): TaggedMatch | undefined {
  const words = run.filter(({ word }) => LETTER_OR_DIGIT.test(text.slice(word.start, word.end)));
  const [first, last] = [words[0], words.at(-1)];
  if (!first?.type || !last || !/\p{L}\p{M}?\p{L}/u.test(text.slice(first.word.start, last.word.end))) return undefined;
  const confidence = Math.min(MAX_CONFIDENCE, words.reduce((sum, { odds }) => sum + odds, 0) / words.length);
  const { type } = first;
  return { start: first.word.start, end: last.word.end, type, label: LABELS[type], kind: 'personal', confidence };
}

export class Tagger {
  readonly #model: OnnxModel;
  readonly #pieces: LRUCache<string, number[]>;

  private constructor(model: OnnxModel, encode: (word: string) => number[]) {
    this.#model = model;
    this.#pieces = new LRUCache({ max: CACHED_WORDS, memoMethod: encode });
  }

  static async open(): Promise<Tagger> {
    const pathOf = (name: string): string =>
      createRequire(import.meta.url).resolve(`sallyport/models/personal-data/${name}`);
    const { Tokenizer } = await import('@huggingface/tokenizers');
    const tokenizer = new Tokenizer(JSON.parse(await readFile(pathOf('tokenizer.json'), 'utf8')), {});
    return new Tagger(await openOnnxModel(pathOf('model.onnx')), (word) => {
      const ids = tokenizer.encode(word).ids.slice(1, -1).slice(0, MAX_WORD_PIECES);
      return ids.length > 0 ? ids : [UNKNOWN];
    });
  }

  /** In order. It stops early when `shouldStop` says so. */
  async find(text: string, shouldStop: () => boolean): Promise<TaggedMatch[]> {
    const found: (TaggedMatch | undefined)[] = [];
    let run: Tag[] = [];
    for (const { words, from, to } of this.#windows(text)) {
      if (shouldStop()) break;
      for (const tag of (await this.#tag(words)).slice(from, to)) {
        const last = run.at(-1);
        // Within a line the model often takes a surname or a street for a new value.
        if (last && (tag.type !== last.type || (tag.begins && text.slice(last.word.end, tag.word.start) !== ' '))) {
          found.push(matchOf(text, run));
          run = [];
        }
        if (tag.type) run.push(tag);
      }
    }
    return [...found, matchOf(text, run)].filter((match) => match !== undefined);
  }

  /** Each word is between `from` and `to` in one window. */
  *#windows(text: string): Generator<{ words: Word[]; from: number; to: number }> {
    let words: Word[] = [];
    let from = 0;
    let tokens = 0;
    for (const { 0: written, index: start } of matchesOf(WORD, text)) {
      const previous = words.at(-1);
      // A copy, since a slice in the cache would keep the whole text in memory.
      const ids = this.#pieces.get(written) ?? this.#pieces.memo(structuredClone(written.slice(0, 64)));
      const shape = shapeOf(written, previous ? text.slice(previous.end, start) : '\n');
      words.push({ start, end: start + written.length, ids, shape });
      tokens += ids.length;
      if (tokens < WINDOW_TOKENS + CONTEXT_TOKENS) continue;
      const to = words.length - countFitting(words, words.length - 1, -1, CONTEXT_TOKENS);
      yield { words, from, to };
      from = countFitting(words, to - 1, -1, CONTEXT_TOKENS);
      words = words.slice(to - from);
      tokens = words.slice(from).reduce((sum, word) => sum + word.ids.length, 0);
    }
    if (words.length > from) yield { words, from, to: words.length };
  }

  async #tag(words: readonly Word[]): Promise<Tag[]> {
    const ids = [START, ...words.flatMap((word) => word.ids), END];
    const shapes = [0, ...words.flatMap((word) => word.ids.map((_, at) => (at === 0 ? word.shape : 0))), 0];
    const dims = [1, ids.length];
    const { logits } = await this.#model.run({
      input_ids: { data: BigInt64Array.from(ids, BigInt), dims },
      shapes: { data: BigInt64Array.from(shapes, BigInt), dims },
    });
    const data = logits?.data as Float32Array;
    let token = 1;
    return words.map((word) => {
      const offset = token * OUTPUTS;
      token += word.ids.length;
      return tagOf(word, data.subarray(offset, offset + OUTPUTS));
    });
  }
}
