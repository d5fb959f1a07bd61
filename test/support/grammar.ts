import fc from 'fast-check';

export type Text = fc.Arbitrary<string>;

/** A production: text`${a} and ${b}` generates both and puts them in their places. */
export const text = (fixed: TemplateStringsArray, ...parts: Text[]): Text =>
  fc.tuple(...parts).map((values) => String.raw({ raw: fixed }, ...values));

/** One of these words, which are parted by white space. */
export const word = (words: string): Text => fc.constantFrom(...words.trim().split(/\s+/));

export const list = (item: Text, separator: string, minLength = 1, maxLength = 3): Text =>
  fc.array(item, { minLength, maxLength }).map((items) => items.join(separator));

export const optional = (item: Text): Text => fc.oneof(fc.constant(''), item);
