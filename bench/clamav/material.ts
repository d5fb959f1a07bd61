// Pieces of ordinary files, from which patterns are made. Real ones are made of such code and strings too.
import { readFileSync } from 'node:fs';
import type { Random } from '../../eval/payloads/secret-samples.js';
import { ordinaryFiles, windowsPrograms } from '../scan/corpus.js';

const FILES = 1500;
const MIN_DISTINCT_BYTES = 6;
/** Function prologues, the DOS header and the like, with which many signatures begin. */
const CODE_PREFIXES = ['558bec83ec', '558bec6aff68', '60e800000000', '48895c2408', '4883ec28', '4d5a9000', '5589e5'];
const STRING_PREFIXES = ['http://', 'software\\microsoft\\', 'cmd.exe /c ', '/bin/sh', 'document.write(', 'function '];

export type Source = 'pe' | 'elf' | 'text';

const startsWith = (bytes: Buffer, magic: string): boolean => bytes.toString('latin1', 0, magic.length) === magic;

export class Material {
  readonly files: Readonly<Record<Source, Buffer[]>>;
  readonly #strings: Readonly<Record<Source, string[]>>;
  readonly #random: Random;

  constructor(random: Random) {
    const all = [...ordinaryFiles(FILES), ...windowsPrograms()].map((path) => readFileSync(path));
    const large = all.filter(({ length }) => length >= 4096);
    this.files = {
      pe: large.filter((bytes) => startsWith(bytes, 'MZ')),
      elf: large.filter((bytes) => startsWith(bytes, '\x7fELF')),
      text: large.filter((bytes) => !bytes.includes(0)),
    };
    const stringsOf = (source: Source): string[] =>
      this.files[source].flatMap((bytes) =>
        (bytes.toString('latin1').match(/\w[!-;=?-~]{7,39}/g) ?? []).slice(0, 2000),
      );
    const distinct = (source: Source): string[] => [...new Set(stringsOf(source))];
    this.#strings = { pe: distinct('pe'), elf: distinct('elf'), text: distinct('text') };
    this.#random = random;
  }

  between(low: number, high: number): number {
    return low + Math.floor(this.#random() * (high - low + 1));
  }

  chance(share: number): boolean {
    return this.#random() < share;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  /** One of the keys, each as often as its weight. */
  weighted<Key extends string>(weights: Readonly<Record<Key, number>>): Key {
    const entries = Object.entries(weights) as [Key, number][];
    let left = this.#random() * entries.reduce((sum, [, weight]) => sum + weight, 0);
    for (const [key, weight] of entries) {
      left -= weight;
      if (left < 0) return key;
    }
    return entries[0]?.[0] as Key;
  }

  /** Bytes that some ordinary file holds. */
  code(source: Source, length: number): Buffer {
    for (;;) {
      const file = this.pick(this.files[source]);
      const piece = file.subarray(this.between(0, file.length - length)).subarray(0, length);
      if (new Set(piece).size >= Math.min(length, MIN_DISTINCT_BYTES)) return piece;
    }
  }

  /** A string that some ordinary file holds. */
  string(source: Source): string {
    return this.pick(this.#strings[source]);
  }

  /** Ordinary code in which a few bytes, such as an address or a key, are its own. */
  rareCode(source: Source): Buffer {
    const prefix = Buffer.from(this.chance(0.3) ? this.pick(CODE_PREFIXES) : '', 'hex');
    const own = Buffer.from(Array.from({ length: this.between(5, 8) }, () => this.between(0, 255)));
    return Buffer.concat([prefix, this.code(source, this.between(6, 24)), own, this.code(source, this.between(4, 40))]);
  }

  /** An ordinary string that goes on with a name of its own. */
  rareString(source: Source): string {
    const own = String.fromCharCode(...Array.from({ length: this.between(7, 12) }, () => this.between(97, 122)));
    const opening = this.chance(0.15) ? this.pick(STRING_PREFIXES) : '';
    return opening + (this.chance(0.6) ? this.string(source) : '') + own;
  }
}
