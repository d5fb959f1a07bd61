// Turns .ndb and .ldb lines into the tables of layout.ts.
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseExtended, parseLogical } from '../syntax/signature.js';
import { Skip } from '../syntax/skip.js';
import { TARGET_COUNT } from '../syntax/target-block.js';
import { AtomChooser } from './atom-choice.js';
import { ATOM_HASH, SHAPES, type Shape } from './atom-hash.js';
import { type PartFacts, planOf, termsOf } from './index-plan.js';
import {
  type Contents,
  FILES,
  NO_ATOM,
  PART,
  type Section,
  SIGNATURE,
  SPREAD_BITS,
  TERM,
  TERM_BITS,
} from './layout.js';
import { RecordHeap } from './record-heap.js';
import { storeSignature } from './signature-record.js';

/** What is known of each part, in the order of `heap.parts`. */
interface Columns {
  readonly shapes: Uint8Array;
  readonly bits: Float32Array;
  readonly uses: Uint32Array;
  /** Where its atoms start among the records' bytes. */
  readonly starts: Uint32Array;
}

export class BodyWriter {
  readonly #heap = new RecordHeap();
  readonly #signatures: number[] = [];

  get isEmpty(): boolean {
    return this.#signatures.length === 0;
  }

  /** Undefined when it is taken, and otherwise the reason to skip it. `line` has a character for each byte. */
  add(kind: 'ndb' | 'ldb', line: string): string | undefined {
    try {
      this.#signatures.push(storeSignature(this.#heap, kind === 'ndb' ? parseExtended(line) : parseLogical(line)));
      return undefined;
    } catch (thrown) {
      if (thrown instanceof Skip) return thrown.reason;
      throw thrown;
    }
  }

  finish(directory: string): void {
    mkdirSync(directory, { recursive: true });
    const columns = this.#chooseAtoms();
    const unindexed = this.#writeWakeLists(columns);
    const sections = this.#writeAtoms(columns, join(directory, FILES.atoms));
    const { words, bytes } = this.#heap.records;
    const targets = [...new Set(this.#signatures.map((signature) => words[signature + SIGNATURE.target] as number))];
    writeFileSync(join(directory, FILES.records), bytes.subarray(0, this.#heap.length * 4));
    writeFileSync(join(directory, FILES.contents), JSON.stringify({ sections, targets, unindexed } satisfies Contents));
  }

  /** Until the lists are written, a part's `wakes` is its index in the columns. */
  #chooseAtoms(): Columns {
    const { records, parts } = this.#heap;
    const { words } = records;
    const { length } = parts;
    const [shapes, bits] = [new Uint8Array(length), new Float32Array(length)];
    const [uses, starts] = [new Uint32Array(length), new Uint32Array(length)];
    const chooser = new AtomChooser(records, parts);
    for (const [index, part] of parts.entries()) {
      const atom = chooser.choose(part);
      shapes[index] = atom.shape;
      bits[index] = atom.bits;
      starts[index] = atom.at;
      words[part + PART.atom] = (atom.offset << SPREAD_BITS) | atom.spread;
      words[part + PART.wakes] = index;
    }
    for (const signature of this.#signatures) {
      for (const term of termsOf(records, signature)) {
        if ((term & ((1 << TERM_BITS) - 1)) > TERM.anchoredPart) continue;
        const index = words[signature - (term >>> TERM_BITS) + PART.wakes] as number;
        uses[index] = (uses[index] as number) + 1;
      }
    }
    return { shapes, bits, uses, starts };
  }

  #writeWakeLists({ shapes, bits, uses }: Columns): Contents['unindexed'] {
    const heap = this.#heap;
    const factsOf = (part: number): PartFacts => {
      const index = heap.records.words[part + PART.wakes] as number;
      return { shape: shapes[index] as number, bits: bits[index] as number, uses: uses[index] as number };
    };
    const unindexed = Array.from({ length: TARGET_COUNT }, (): number[] => []);
    const woken = new Map<number, number[]>();
    const confirming = new Set<number>();
    for (const signature of this.#signatures) {
      const { wakers, confirmers } = planOf(heap.records, signature, factsOf);
      for (const part of confirmers) confirming.add(part);
      if (!wakers) unindexed[heap.records.words[signature + SIGNATURE.target] as number]?.push(signature);
      for (const part of new Set(wakers)) {
        if (!woken.get(part)?.push(signature)) woken.set(part, [signature]);
      }
    }
    for (const part of heap.parts) {
      const signatures = woken.get(part);
      if (!signatures && !confirming.has(part)) heap.records.words[part + PART.atom] = NO_ATOM;
      const list = signatures ? heap.allocate(1 + signatures.length) : part;
      const { words } = heap.records;
      words[part + PART.wakes] = list - part;
      if (signatures) words.set([signatures.length, ...signatures.map((signature) => signature - part)], list);
    }
    return unindexed;
  }

  #writeAtoms({ shapes, starts }: Columns, file: string): Section[] {
    const { records, parts } = this.#heap;
    const view = new DataView(records.bytes.buffer);
    const members = Array.from({ length: TARGET_COUNT * SHAPES.length }, (): number[] => []);
    for (const [index, part] of parts.entries()) {
      if (records.words[part + PART.atom] === NO_ATOM) continue;
      const target = (records.words[part + PART.header] as number) & 0xff;
      members[target * SHAPES.length + (shapes[index] as number)]?.push(index);
    }
    writeFileSync(file, '');
    return members.flatMap((indexes, section) => {
      if (indexes.length === 0) return [];
      const shape = section % SHAPES.length;
      const { width, stride } = SHAPES[shape] as Shape;
      const entries = new Int32Array(indexes.length * stride * 2);
      let next = 0;
      for (const index of indexes) {
        for (let phase = 0; phase < stride; phase++) {
          entries[next++] = ((parts[index] as number) << 2) | phase;
          entries[next++] = ATOM_HASH.hashAt(view, (starts[index] as number) + phase, width);
        }
      }
      new BigUint64Array(entries.buffer).sort();
      appendFileSync(file, new Uint8Array(entries.buffer));
      return [{ target: Math.floor(section / SHAPES.length), shape, entries: entries.length / 2 }];
    });
  }
}
