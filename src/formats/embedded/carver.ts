import type { Part, UnpackBudget } from '../archive/part.js';

/** Something found inside another file. */
export interface Carved {
  /** What it is: a file type's id, or the name of an installer. */
  readonly format: string;
  readonly start: number;
  readonly end: number;
  readonly parts: Iterable<Part> | AsyncIterable<Part>;
}

export interface Carver {
  /** One character a byte. */
  readonly magic: string;
  /** `at` is where the magic lies. Undefined when it is there by chance, or as a constant in a program. */
  carve(bytes: Buffer, at: number, budget: UnpackBudget): Carved | undefined;
}

/** With no extension, which only the carrier's author could have given. */
export const carvedName = (format: string, start: number): string => `(${format} at ${start})`;
