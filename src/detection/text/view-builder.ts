import { matchesOf } from './matches.js';
import type { TextRange, TextStep, TextView, ViewKind } from './text-view.js';

/** A piece is four numbers: its start in the view, its start and end in the parent, and its step's place (or -1). */
const FIELDS = 4;
const PARTS_PER_CHUNK = 4096;
const PASSAGE_BREAK = '\n\n';

class DerivedView implements TextView {
  readonly text: string;
  readonly kind: ViewKind;
  readonly via: readonly TextStep[];
  readonly #parent: TextView;
  readonly #steps: readonly TextStep[];
  readonly #pieces: Int32Array;

  constructor(text: string, kind: ViewKind, parent: TextView, steps: readonly TextStep[], pieces: Int32Array) {
    this.text = text;
    this.kind = kind;
    this.via = [...parent.via, ...steps];
    this.#parent = parent;
    this.#steps = steps;
    this.#pieces = pieces;
  }

  locate(range: TextRange): TextRange {
    return this.#parent.locate(this.#inParent(range));
  }

  stepsAt(range: TextRange): TextStep[] {
    const own = new Set<TextStep>();
    const last = this.#pieceAt(range.end - 1);
    for (let piece = this.#pieceAt(range.start); piece <= last && own.size < this.#steps.length; piece++) {
      const step = this.#steps[this.#field(piece, 3)];
      if (step) own.add(step);
    }
    return [...this.#parent.stepsAt(this.#inParent(range)), ...own];
  }

  #field(piece: number, field: number): number {
    return this.#pieces[piece * FIELDS + field] ?? this.text.length;
  }

  #pieceAt(offset: number): number {
    let low = 0;
    let high = this.#pieces.length / FIELDS - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#field(middle, 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Exact where a piece kept its length. Otherwise the range grows to the whole piece. */
  #inParent({ start, end }: TextRange): TextRange {
    const edge = (piece: number, offset: number, side: 1 | 2): number => {
      const from = this.#field(piece, 0);
      const keptLength = this.#field(piece + 1, 0) - from === this.#field(piece, 2) - this.#field(piece, 1);
      return keptLength ? this.#field(piece, 1) + offset - from : this.#field(piece, side);
    };
    const first = edge(this.#pieceAt(start), start, 1);
    return { start: first, end: Math.max(first, edge(this.#pieceAt(Math.max(start, end - 1)), end, 2)) };
  }
}

/** Puts a view together from pieces of its parent, taken in order, and remembers where each came from. */
export class ViewBuilder {
  readonly #parent: TextView;
  readonly #steps: TextStep[] = [];
  readonly #chunks: string[] = [];
  #parts: string[] = [];
  #pieces = new Int32Array(FIELDS * 4);
  #used = 0;
  #length = 0;

  constructor(parent: TextView) {
    this.#parent = parent;
  }

  /** Adds `text` as the reading of the parent's range, reached by `step`. */
  add(text: string, start: number, end: number, step?: TextStep): void {
    if (step && !this.#steps.includes(step)) this.#steps.push(step);
    if (this.#used === this.#pieces.length) {
      const larger = new Int32Array(this.#used * 2);
      larger.set(this.#pieces);
      this.#pieces = larger;
    }
    this.#pieces[this.#used++] = this.#length;
    this.#pieces[this.#used++] = start;
    this.#pieces[this.#used++] = end;
    this.#pieces[this.#used++] = step ? this.#steps.indexOf(step) : -1;
    this.#length += text.length;
    if (this.#parts.push(text) < PARTS_PER_CHUNK) return;
    this.#chunks.push(this.#parts.join(''));
    this.#parts = [];
  }

  copy(start: number, end: number): void {
    if (end > start) this.add(this.#parent.text.slice(start, end), start, end);
  }

  startPassage(at: number): void {
    if (this.#length > 0) this.add(PASSAGE_BREAK, at, at);
  }

  addPassage(text: string, start: number, end: number, step: TextStep): void {
    this.startPassage(start);
    this.add(text, start, end, step);
  }

  /** The view, or undefined when no step was taken. */
  finish(kind: ViewKind): TextView | undefined {
    if (this.#steps.length === 0) return undefined;
    const text = this.#chunks.join('') + this.#parts.join('');
    return new DerivedView(text, kind, this.#parent, this.#steps, this.#pieces.subarray(0, this.#used));
  }
}

export type Replacement = readonly [text: string, step: TextStep];
export type Replacer = (match: RegExpExecArray) => Replacement | undefined;

/** `ranges` of `parent` (by default all of it) with the matches of `pattern` replaced; undefined if none changed. */
export function rewrite(
  parent: TextView,
  kind: ViewKind,
  pattern: RegExp,
  replace: Replacer,
  ranges: readonly TextRange[] = [{ start: 0, end: parent.text.length }],
): TextView | undefined {
  let builder: ViewBuilder | undefined;
  for (const { start, end } of ranges) {
    let copied = start;
    for (const match of matchesOf(pattern, parent.text.slice(start, end))) {
      const replacement = replace(match);
      if (!replacement || replacement[0] === match[0]) continue;
      builder ??= new ViewBuilder(parent);
      if (copied === start) builder.startPassage(start);
      builder.copy(copied, start + match.index);
      copied = start + match.index + match[0].length;
      builder.add(replacement[0], start + match.index, copied, replacement[1]);
    }
    if (copied > start) builder?.copy(copied, end);
  }
  return builder?.finish(kind);
}

const PASSAGE_REACH_CHARS = 300;

/** Adds the text around a range to `passages`, which stay in order and apart. */
export function widenInto(
  passages: TextRange[],
  start: number,
  end: number,
  textLength: number,
  reachChars = PASSAGE_REACH_CHARS,
): void {
  const from = Math.max(0, start - reachChars);
  const to = Math.min(textLength, end + reachChars);
  const last = passages.at(-1);
  if (last && from <= last.end) passages[passages.length - 1] = { start: last.start, end: Math.max(to, last.end) };
  else passages.push({ start: from, end: to });
}

export function passagesAround(pattern: RegExp, text: string, reachChars?: number): TextRange[] {
  const passages: TextRange[] = [];
  for (const { 0: match, index } of matchesOf(pattern, text)) {
    widenInto(passages, index, index + match.length, text.length, reachChars);
  }
  return passages;
}
