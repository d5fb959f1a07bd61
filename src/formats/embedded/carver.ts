import type { Part, UnpackBudget } from '../archive/part.js';

/** Something found inside another file. */
export interface Carved {
  /** What it is: a file type's id, or the name of an installer. */
  readonly format: string;
  readonly start: number;
  readonly end: number;
  readonly parts: Iterable<Part> | AsyncIterable<Part>;
}

/** A file of nothing but false starts must not be read to its end once for each. */
const SEARCH_PASSES = 64;
const BASE_SEARCH_BYTES = 256 * 1024 * 1024;

export class SearchBudget implements UnpackBudget {
  readonly #scan: UnpackBudget;
  #bytesLeft: number;

  constructor(scan: UnpackBudget, fileBytes: number) {
    this.#scan = scan;
    this.#bytesLeft = BASE_SEARCH_BYTES + SEARCH_PASSES * fileBytes;
  }

  get maxChildBytes(): number {
    return this.#scan.maxChildBytes;
  }

  get timeIsUp(): boolean {
    return this.#scan.timeIsUp;
  }

  get isSpent(): boolean {
    return this.#bytesLeft < 0;
  }

  /** Records bytes that were read in vain. */
  waste(bytes: number): void {
    this.#bytesLeft -= bytes;
  }
}

export interface Carver {
  /** One character a byte. */
  readonly magic: string;
  /** `at` is where the magic lies. Undefined when it is there by chance, or as a constant in a program. */
  carve(bytes: Buffer, at: number, budget: SearchBudget): Carved | undefined;
}

/** With no extension, which only the carrier's author could have given. */
export const carvedName = (format: string, start: number): string => `(${format} at ${start})`;
