/** One way in which text is disguised, and so one step by which a view is reached. */
export type TextStep =
  | 'stream-chunks'
  | 'json-escapes'
  | 'percent'
  | 'html-entities'
  | 'compatibility-forms'
  | 'invisible-characters'
  | 'look-alikes'
  | 'tag-characters'
  | 'variation-selectors'
  | 'html-comment'
  | 'hidden-element'
  | 'markup-removed'
  | 'base64'
  | 'hex'
  | 'binary-digits'
  | 'file-data'
  | 'spaced-letters'
  | 'shell-quoting'
  | 'leet'
  | 'rot13'
  | 'reversed';

/** In UTF-16 code units; `end` is exclusive. */
export interface TextRange {
  readonly start: number;
  readonly end: number;
}

/**
 * - `original`: the text as it came.
 * - `plain`: all of another view, with escapes and Unicode disguises undone; or a stream's chunks, joined.
 * - `decoded`: what another view held in an encoding.
 * - `hidden`: what a model reads and a person does not see.
 * - `respelled`: passages of another view as they may be meant. It is a guess, which garbles keys and code.
 */
export type ViewKind = 'original' | 'plain' | 'decoded' | 'hidden' | 'respelled';

/** One reading of a text. Passages reached in the same way share a view, with a blank line between them. */
export interface TextView {
  readonly text: string;
  readonly kind: ViewKind;
  /** The steps that led here, outermost first. Empty for the original. */
  readonly via: readonly TextStep[];
  /** Where a range of this view lies in the original text. */
  locate(range: TextRange): TextRange;
  /** Those of `via` that changed this range. Empty when it reads the same in the original. */
  stepsAt(range: TextRange): TextStep[];
}

export function originalView(text: string): TextView {
  return { text, kind: 'original', via: [], locate: ({ start, end }) => ({ start, end }), stepsAt: () => [] };
}
