// Turns patterns into clauses, and chooses the atoms under which each of their runs is indexed.
import { CASE_BIT, literalOf, type Run } from '../source/literal.js';
import { runsInRegex } from '../source/regex.js';
import { bitsOf, hashOf, type Literals, STRIDE } from './atoms.js';
import type { Clause } from './prefilter.js';

/** Padding, such as a row of zeros, would be met at every step. */
const MIN_DISTINCT_BYTES = { long: 3, short: 2 };
/** These two bound the comparisons that one offset can cause. */
const MAX_ATOMS_PER_HASH = { long: 8, short: 32 };
const MAX_RUN_BYTES = { long: 128, short: 32 };
/** Padding a run takes up to 258 atoms. */
const MAX_PADDED_RUNS = 64;
const MAX_CLAUSES_PER_PATTERN = 3;
/** Bytes that fill programs and texts, in lower case. A short atom does better without them. */
const COMMON_BYTES = new Set(Buffer.from(' \xffetaoinsr', 'latin1'));

interface Choice {
  readonly run: Run;
  readonly isShort: boolean;
  /** In the order of their offsets in the run. */
  readonly atoms: readonly { readonly hash: number; readonly bits: number; readonly offset: number }[];
}

const longAtom = (hash: number, offset: number): Choice['atoms'][number] => ({ hash, bits: bitsOf(hash), offset });
/** Every byte, but for its case bit. */
const ANY_BYTE = [...Array(256).keys()].filter((byte) => byte & CASE_BIT);

const isKnown = (mask: number | undefined): boolean => ((mask ?? 0) | CASE_BIT) === 0xff;
const knownBytes = ({ masks }: Run): number => masks.reduce((count, mask) => count + Number(isKnown(mask)), 0);

function distinctBytes({ values }: Run, at: number, width: number): number {
  let count = 0;
  for (let index = at; index < at + width; index++) if (values.indexOf(values[index] as number, at) === index) count++;
  return count;
}

/** Lists of runs, the most telling first. Every match of the pattern holds a run of each list. */
function runsIn(definition: string): (readonly Run[])[] {
  const literal = literalOf({ definition });
  if (literal && literal.xorKeys[1] > 0) return [];
  const [first, ...others] = literal?.forms ?? [];
  // Only a text has several forms, and each of them is one run.
  const lists = first?.map((run) => [run, ...others.flat()]) ?? runsInRegex(definition);
  return lists
    .map((runs) => ({ runs, known: runs.reduce((least, run) => Math.min(least, knownBytes(run)), Infinity) }))
    .sort((one, other) => other.known - one.known)
    .map(({ runs }) => runs);
}

export class LiteralsBuilder {
  clauseCount = 0;
  #paddedRuns = 0;
  readonly #byDefinition = new Map<string, Clause[]>();
  readonly #atomsPerHash = new Map<number, number>();
  readonly #tables: Record<keyof Literals, number[]> = {
    longAtoms: [],
    shortAtoms: [],
    runs: [],
    values: [],
    masks: [],
  };

  /** Wherever the pattern occurs, all of these do. There are none for a pattern that the index cannot look for. */
  add(definition: string): Clause[] {
    let clauses = this.#byDefinition.get(definition);
    if (clauses) return clauses;
    clauses = [];
    for (const runs of runsIn(definition)) {
      if (clauses.length === MAX_CLAUSES_PER_PATTERN) break;
      const choices = runs.map((run) =>
        this.#counted(this.#longChoice(run, 8) ?? this.#longChoice(run, 4) ?? this.#shortChoice(run)),
      );
      if (choices.every((choice) => choice !== undefined)) clauses.push(this.#clauseOf(choices));
    }
    this.#byDefinition.set(definition, clauses);
    return clauses;
  }

  /** Gives a pattern that was added a clause for the long search, if it has five bytes in a row. This costs many atoms. */
  lengthen(definition: string): void {
    const clauses = this.add(definition);
    if (clauses.some(({ isShort }) => !isShort)) return;
    for (const runs of runsIn(definition)) {
      if (this.#paddedRuns + runs.length > MAX_PADDED_RUNS) continue;
      const choices = runs.map((run) =>
        this.#counted(this.#longChoice(run, 4) ?? this.#paddedChoice(run, 6) ?? this.#paddedChoice(run, 5)),
      );
      if (!choices.every((choice) => choice !== undefined)) continue;
      this.#paddedRuns += runs.length;
      clauses.push(this.#clauseOf(choices));
      return;
    }
  }

  build(): Literals {
    const { longAtoms, shortAtoms, runs, values, masks } = this.#tables;
    return {
      longAtoms: new Int32Array(longAtoms),
      shortAtoms: new Int32Array(shortAtoms),
      runs: new Int32Array(runs),
      values: new Uint8Array(values),
      masks: new Uint8Array(masks),
    };
  }

  #clauseOf(choices: readonly Choice[]): Clause {
    for (const choice of choices) this.#file(choice, this.clauseCount);
    return { kind: 'clause', number: this.clauseCount++, isShort: choices.some(({ isShort }) => isShort) };
  }

  #file({ run, isShort, atoms }: Choice, clause: number): void {
    const { longAtoms, shortAtoms, runs, values, masks } = this.#tables;
    const length = Math.min(run.values.length, MAX_RUN_BYTES[isShort ? 'short' : 'long']);
    const from = Math.max(0, Math.min(atoms[0]?.offset ?? 0, run.values.length - length));
    for (const { hash, bits, offset } of atoms) {
      (isShort ? shortAtoms : longAtoms).push(hash, bits, runs.length, offset - from);
    }
    runs.push(clause, values.length, length, Number(run.isWord === true && length === run.values.length));
    values.push(...run.values.slice(from, from + length));
    masks.push(...run.masks.slice(from, from + length));
  }

  /** At once, since the runs of one clause often start alike. */
  #counted(choice: Choice | undefined): Choice | undefined {
    for (const { hash } of choice?.atoms ?? []) this.#atomsPerHash.set(hash, this.#crowding(hash) + 1);
    return choice;
  }

  #crowding(hash: number): number {
    return this.#atomsPerHash.get(hash) ?? 0;
  }

  /** Four atoms in a row, whose hashes are least in use. A wide atom is met by chance less often than a narrow one. */
  #longChoice(run: Run, width: number): Choice | undefined {
    let best: Choice | undefined;
    let leastCrowding = MAX_ATOMS_PER_HASH.long;
    let known = 0;
    let hashes: number[] = [];
    for (let end = 1; end <= run.masks.length && leastCrowding > 0; end++) {
      known = isKnown(run.masks[end - 1]) ? known + 1 : 0;
      const isTelling = known >= width && distinctBytes(run, end - width, width) >= MIN_DISTINCT_BYTES.long;
      hashes = isTelling ? [...hashes.slice(1 - STRIDE), hashOf(run.values, end - width, width)] : [];
      if (hashes.length < STRIDE) continue;
      const crowding = Math.max(...hashes.map((hash) => this.#crowding(hash)));
      if (crowding >= leastCrowding) continue;
      leastCrowding = crowding;
      const first = end - width - (STRIDE - 1);
      best = { run, isShort: false, atoms: hashes.map((hash, step) => longAtom(hash, first + step)) };
    }
    return best;
  }

  /** Narrow atoms from the byte before `length` known ones. One that has an unknown byte is listed with every value. */
  #paddedChoice(run: Run, length: number): Choice | undefined {
    for (let start = 0; start + length <= run.masks.length; start++) {
      if (!run.masks.slice(start, start + length).every(isKnown) || distinctBytes(run, start, length) < 4) continue;
      const atoms = [-1, 0, 1, 2].flatMap((step) => {
        const known = run.values.slice(start + Math.max(step, 0), start + Math.min(step + 4, length));
        const padded =
          known.length === 4 ? [known] : ANY_BYTE.map((it) => (step < 0 ? [it, ...known] : [...known, it]));
        return padded.map((values) => longAtom(hashOf(values, 0, 4), start + step));
      });
      if (atoms.every(({ hash }) => this.#crowding(hash) < MAX_ATOMS_PER_HASH.long))
        return { run, isShort: false, atoms };
    }
    return undefined;
  }

  /** The rarest three bytes. The byte after them, if it is known, chooses the bit in the filter. */
  #shortChoice(run: Run): Choice | undefined {
    const { values, masks } = run;
    let best: Choice | undefined;
    let bestRarity = 0;
    for (let offset = 0; offset + 3 <= masks.length; offset++) {
      if (!isKnown(masks[offset]) || !isKnown(masks[offset + 1]) || !isKnown(masks[offset + 2])) continue;
      const width = isKnown(masks[offset + 3]) ? 4 : 3;
      const bytes = new Set(values.slice(offset, offset + width).map((value) => value | CASE_BIT));
      const rarity = [...bytes].reduce((sum, byte) => sum + (COMMON_BYTES.has(byte) ? 1 : 2), width);
      const hash = hashOf(values, offset, 3);
      const isCrowded = this.#crowding(hash) >= MAX_ATOMS_PER_HASH.short;
      if (rarity <= bestRarity || bytes.size < MIN_DISTINCT_BYTES.short || isCrowded) continue;
      bestRarity = rarity;
      const bits = width === 4 ? bitsOf((values[offset + 3] as number) | CASE_BIT) : -1;
      best = { run, isShort: true, atoms: [{ hash, bits, offset }] };
    }
    return best;
  }
}
