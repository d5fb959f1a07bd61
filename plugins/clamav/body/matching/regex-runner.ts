// Runs regular expressions under a time limit.
import { constants } from 'node:buffer';
import { withTimeout } from '../../timeout.js';
import type { Pcre } from '../syntax/signature.js';
import { TooCostly } from './part-matcher.js';
import { NO_MATCH, type Tally, type Window } from './pattern-search.js';

const BASE_MS = 1000;
const MS_PER_MB = 100;
/** After this many have run out of time in one buffer, no other is tried. */
const MAX_TIMEOUTS = 3;

/** V8 keeps what it has compiled, by source. */
function tallyIn(
  subject: string,
  { source, flags, required, isGlobal }: Pcre,
  origin: number,
  lastStart: number,
): Tally {
  if (!required.every((literal) => new RegExp(literal).test(subject))) return NO_MATCH;
  const expression = new RegExp(source, flags);
  const tally = { count: 0, last: -1 };
  for (let match = expression.exec(subject); match; match = expression.exec(subject)) {
    if (match.index > lastStart) break;
    tally.count++;
    tally.last = origin + match.index;
    if (!isGlobal || match[0] === '') break;
  }
  return tally;
}

export class RegexRunner {
  readonly #bytes: Buffer;
  #text: string | undefined;
  #timeouts = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  /** The subject starts where the window does, so `^` matches there. */
  tally(pcre: Pcre, [from, to]: Window = [0, 0]): Tally {
    const { length } = this.#bytes;
    if (from >= length) return NO_MATCH;
    if (this.#timeouts >= MAX_TIMEOUTS || length > constants.MAX_STRING_LENGTH) throw new TooCostly();
    this.#text ??= this.#bytes.toString('latin1');
    const subject = this.#text.slice(from, pcre.isEnclosed && to > from ? to : length);
    try {
      const task = (): Tally => tallyIn(subject, pcre, from, to > from ? to - from : Infinity);
      return withTimeout(task, Math.ceil(BASE_MS + (MS_PER_MB * length) / 2 ** 20));
    } catch (cause) {
      // It has run out of time, or of stack.
      this.#timeouts++;
      throw new TooCostly(undefined, { cause });
    }
  }
}
