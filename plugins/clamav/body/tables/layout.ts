// What an import leaves of the body signatures:
//
//   records.bin   parts, signatures, and lists of signatures. A record starts at a multiple of four bytes
//   atoms.bin     for each target type and shape of atom, entries sorted by hash: a part and a phase, then the hash
//   tables.json   the Contents
//
// An address counts words of 32 bits. Within a record it is relative, so several files can be laid end to end.
import type { ByteCompare } from '../syntax/byte-compare.js';
import type { Offset } from '../syntax/offset.js';
import type { Pcre } from '../syntax/signature.js';
import type { Conditions } from '../syntax/target-block.js';

export const FILES = { records: 'records.bin', atoms: 'atoms.bin', contents: 'tables.json' } as const;

export interface Section {
  readonly target: number;
  /** An index into SHAPES. */
  readonly shape: number;
  readonly entries: number;
}

export interface Contents {
  readonly sections: readonly Section[];
  readonly targets: readonly number[];
  /** For each target type, the signatures that can match although no indexed part does. */
  readonly unindexed: readonly (readonly number[])[];
}

/** Two bits of an entry hold its phase. */
export const MAX_WORDS = 2 ** 29;

/**
 * A part is stored once for a target type, however many signatures have it. Its words:
 *
 *   header   the length of its instructions in bytes, shifted by 8, and its target type
 *   wakes    the list of the signatures to look at when it is found: a count, then their addresses. 0 for none
 *   atom     the least offset of its atom, above its spread: by how much its length varies. NO_ATOM if not indexed
 */
export const PART = { header: 0, wakes: 1, atom: 2, instructions: 3 } as const;
export const NO_ATOM = -1;
export const MAX_PART_BYTES = 2 ** 19 - 1;
export const SPREAD_BITS = 12;
export const MAX_SPREAD = 2 ** SPREAD_BITS - 1;

/** A part's instructions, each a byte and then its operands. Counts and lengths take two bytes. */
export const OP = {
  end: 0,
  /** count, bytes */
  bytes: 1,
  /** count, bytes in lower case */
  folded: 2,
  /** mask, value */
  nibble: 3,
  /** count */
  any: 4,
  /** flags, length of the options, least and most bytes matched; then each option's length and instructions */
  choice: 5,
  /** flags, letter */
  class: 6,
  /** flags, least and most distance, byte */
  near: 7,
} as const;
export const CHOICE_BYTES = 8;
export const FLAG = { negated: 1, before: 2, after: 4, wide: 8, folded: 16, anyByte: 32 } as const;

/**
 * A signature's words: its target type, the length of its JSON in bytes, that of its precondition in words, the
 * precondition, and the JSON. Most signatures that are looked at fail their precondition, and are never parsed.
 */
export const SIGNATURE = { target: 0, jsonBytes: 1, preconditionWords: 2, precondition: 3 } as const;

/**
 * A precondition gives an upper bound for how often an expression matches. It is in postfix order, a word a term: the
 * kind in three bits, and above them how far back a part lies, or a number.
 */
export const TERM = {
  part: 0,
  /** A part with one place to look at. */
  anchoredPart: 1,
  unknown: 2,
  /** The sum of so many operands, or 0 if one of them is. */
  all: 3,
  /** The sum of so many operands. */
  any: 4,
  /** The operand, or 0 if it is less than the number. */
  atLeast: 5,
} as const;
export const TERM_BITS = 3;

/** How far before the signature the part lies, and the least and most bytes since the previous one; -1 for any. */
export type StoredPart = readonly [distance: number, minGap?: number, maxGap?: number];

export interface StoredPattern {
  readonly offset?: Offset;
  readonly forms: readonly (readonly StoredPart[])[];
}

/** A number stands for the commonest pattern: one part, anywhere. */
export type StoredSubsignature = number | StoredPattern | Pcre | ByteCompare;

export type StoredSignature = readonly [
  name: string,
  logic: string,
  subsignatures: readonly StoredSubsignature[],
  conditions?: Conditions,
];

/** Two views of the same memory. */
export interface Records {
  readonly words: Int32Array;
  readonly bytes: Buffer;
}

export const recordsIn = (memory: ArrayBufferLike): Records => ({
  words: new Int32Array(memory),
  bytes: Buffer.from(memory),
});
