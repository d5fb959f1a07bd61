import type { Content } from '../../formats/content.js';
import { decodeRuns, type EmbeddedFile } from './encoded-runs.js';
import { undoEscapes } from './escapes.js';
import { readMarkup } from './hidden-markup.js';
import { respell } from './respellings.js';
import { joinStreams } from './streams.js';
import { originalView, type TextView } from './text-view.js';
import { revealSelectorText, revealTagText, undoUnicodeDisguises } from './unicode-forms.js';

export type { EmbeddedFile } from './encoded-runs.js';
export type { TextRange, TextStep, TextView, ViewKind } from './text-view.js';

/** How many encodings may lie inside one another. */
const MAX_ENCODING_DEPTH = 8;
/** How many times escapes of different sorts may wrap one another. */
const MAX_ESCAPE_ROUNDS = 6;
const MAX_VIEWS = 256;
/** All views together may be this many times as long as the text, plus an allowance for short texts. */
const MAX_GROWTH_FACTOR = 8;
const GROWTH_ALLOWANCE_CHARS = 256 * 1024;

export interface NormalizedText {
  /** Every reading, the original first. Ordinary text has no other. */
  readonly views: readonly TextView[];
  /** The whole text with escapes and Unicode disguises undone. It is one of `views`: the original, if it had none. */
  readonly plain: TextView;
  readonly files: readonly EmbeddedFile[];
  /** Why something was left undecoded. An engine passes it to `context.incomplete`. */
  readonly incomplete?: string;
}

class Normalizer {
  readonly views: TextView[] = [];
  readonly files: EmbeddedFile[] = [];
  incomplete: string | undefined;
  #charsLeft: number;

  constructor(length: number) {
    this.#charsLeft = length * MAX_GROWTH_FACTOR + GROWTH_ALLOWANCE_CHARS;
  }

  /** Adds `view` and all that it holds, and returns its plain form. */
  explore(view: TextView, depth: number): TextView {
    if (!this.#keep(view)) return view;
    const inner: (TextView | undefined)[] = [];
    const { texts, prose: plain } = decodeRuns(this.#makePlain(view, inner), this.files);
    if (plain !== view) this.#keep(plain);
    for (const reading of [...readMarkup(plain), ...respell(plain)]) if (reading) this.#keep(reading);
    for (const decoded of [...inner, ...texts]) {
      if (!decoded) continue;
      if (depth < MAX_ENCODING_DEPTH) this.explore(decoded, depth + 1);
      else this.incomplete = `encodings are nested more than ${MAX_ENCODING_DEPTH} deep`;
    }
    return plain;
  }

  #makePlain(view: TextView, invisible: (TextView | undefined)[]): TextView {
    let plain = view;
    for (let round = 0; round <= MAX_ESCAPE_ROUNDS; round++) {
      const unescaped = undoEscapes(plain) ?? plain;
      const unmasked = undoUnicodeDisguises(unescaped);
      if (unmasked) invisible.push(revealTagText(unescaped), revealSelectorText(unescaped));
      const next = unmasked ?? unescaped;
      if (next === plain || !/[\\%&]/.test(next.text)) return next;
      plain = next;
    }
    this.incomplete = `escapes are nested more than ${MAX_ESCAPE_ROUNDS} deep`;
    return plain;
  }

  #keep(view: TextView): boolean {
    if (view.text.length > this.#charsLeft || this.views.length >= MAX_VIEWS) {
      this.incomplete = 'the text has more encoded forms than can be read';
      return false;
    }
    this.#charsLeft -= view.text.length;
    this.views.push(view);
    return true;
  }
}

/** Undoes the ways in which a text can be disguised, in time linear in its length. */
export function normalizeString(text: string): NormalizedText {
  const normalizer = new Normalizer(text.length);
  const original = originalView(text);
  const plain = normalizer.explore(original, 0);
  const streamed = joinStreams(original);
  if (streamed) normalizer.explore(streamed, 0);
  return { views: normalizer.views, plain, files: normalizer.files, incomplete: normalizer.incomplete };
}

/** The parser form, for `item.parse(normalizeText)`. */
export function normalizeText(content: Content): NormalizedText {
  return normalizeString(content.text);
}
