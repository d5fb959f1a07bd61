// Runs the instructions of parts against one buffer, and counts the work.
import { CHOICE_BYTES, FLAG, OP, PART, type Records } from '../tables/layout.js';
import * as partCode from '../tables/part-code.js';

const { LOWER_CASE, countAt } = partCode;
const { end: END, bytes: BYTES, folded: FOLDED, nibble: NIBBLE, any: ANY, choice: CHOICE, class: CLASS } = OP;

/** A step is about one instruction. These many are allowed to the index, and to each signature. */
const BASE_STEPS = 20_000_000;
const STEPS_PER_BYTE = 16;

const [NEWLINE, RETURN] = [10, 13];
const tableOf = (members: RegExp): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(members.test(String.fromCharCode(byte))));
const ALPHANUMERIC = tableOf(/[\dA-Za-z]/);
/** What clamscan takes for the boundary of a word, `(B)`, differs by side. */
const BEFORE_WORD = tableOf(/[ \-./<@_]/);
const AFTER_WORD = tableOf(/[\n\r "'\-/=>_]/);

/** Thrown when a search has had its share of work. */
export class TooCostly extends Error {}

export class PartMatcher {
  readonly #code: Uint8Array;
  readonly #bytes: Buffer;
  #steps = 0;

  constructor(records: Records, bytes: Buffer) {
    this.#code = records.bytes;
    this.#bytes = bytes;
    this.renewBudget();
  }

  renewBudget(): void {
    this.#steps = BASE_STEPS + STEPS_PER_BYTE * this.#bytes.length;
  }

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw new TooCostly();
  }

  /** Where the part ends if it starts at `start`, and otherwise -1. */
  endOf(part: number, start: number): number {
    return this.#run((part + PART.instructions) * 4, start);
  }

  #run(from: number, start: number): number {
    const code = this.#code;
    const bytes = this.#bytes;
    for (let next = from, at = start; ; ) {
      this.spend(1);
      const op = code[next];
      if (op === END) return at <= bytes.length ? at : -1;
      const first = code[next + 1] as number;
      const second = code[next + 2] as number;
      if (op === BYTES || op === FOLDED) {
        const count = first | (second << 8);
        if (at + count > bytes.length) return -1;
        next += 3;
        let same = 0;
        if (op === BYTES) while (same < count && bytes[at + same] === code[next + same]) same++;
        else while (same < count && LOWER_CASE[bytes[at + same] as number] === code[next + same]) same++;
        this.#steps -= same >> 3;
        if (same < count) return -1;
        at += count;
        next += count;
      } else if (op === ANY) {
        at += first | (second << 8);
        next += 3;
      } else if (op === NIBBLE) {
        if (at >= bytes.length || ((bytes[at++] as number) & first) !== second) return -1;
        next += 3;
      } else if (op === CHOICE) {
        const after = next + CHOICE_BYTES + countAt(code, next + 2);
        const length = countAt(code, next + 4);
        if (length !== countAt(code, next + 6)) return this.#choose(next, after, at, true);
        if (this.#choose(next, after, at, false) >= 0 === ((first & FLAG.negated) !== 0)) return -1;
        at += length;
        next = after;
      } else if (op === CLASS) {
        if (at > bytes.length || this.#isInClass(first, second, at) === ((first & FLAG.negated) !== 0)) return -1;
        if ((first & (FLAG.before | FLAG.after)) === 0) at++;
        next += 3;
      } else {
        if (!this.#isNear(first, second, code[next + 3] as number, code[next + 4] as number, at)) return -1;
        next += 5;
      }
    }
  }

  /** Among options of different lengths, the right one is known only once the rest has matched. */
  #choose(choice: number, after: number, at: number, runsRest: boolean): number {
    for (let option = choice + CHOICE_BYTES; option < after; option += 2 + countAt(this.#code, option)) {
      let end = this.#run(option + 2, at);
      if (end >= 0 && runsRest) end = this.#run(after, end);
      if (end >= 0) return end;
    }
    return -1;
  }

  #isInClass(flags: number, letter: number, at: number): boolean {
    const bytes = this.#bytes;
    const isBefore = (flags & FLAG.before) !== 0;
    const isAfter = (flags & FLAG.after) !== 0;
    const byte = bytes[isBefore ? at - 1 : at];
    if (byte === undefined) return true;
    const name = String.fromCharCode(letter);
    if (name === 'L') return byte === NEWLINE || (isAfter && byte === RETURN && bytes[at + 1] === NEWLINE);
    if (name === 'B') return (!isAfter && BEFORE_WORD[byte] === 1) || (!isBefore && AFTER_WORD[byte] === 1);
    const character = isBefore ? at - 2 : at;
    const isWide = (flags & FLAG.wide) !== 0 && (isBefore || isAfter) && character >= 0 && character + 1 < bytes.length;
    if (!isWide) return ALPHANUMERIC[byte] === 0;
    return ALPHANUMERIC[bytes[character] as number] === 0 || bytes[character + 1] !== 0;
  }

  #isNear(flags: number, min: number, max: number, wanted: number, at: number): boolean {
    if (flags & FLAG.anyByte) return true;
    for (let distance = min; distance <= max; distance++) {
      const byte = this.#bytes[flags & FLAG.before ? at - distance - 1 : at + distance];
      if (byte === undefined) return false;
      if ((flags & FLAG.folded ? LOWER_CASE[byte] : byte) === wanted) return true;
    }
    return false;
  }
}
