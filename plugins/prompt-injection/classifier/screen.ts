// The first stage, which models/training/prompt-injection/screen.py trains and writes. All numbers are little-endian:
//
//   uint32   format version, pieces, piece width, hidden width, outputs
//   float32  hidden weights [hidden][3 * piece width], hidden bias, head weights [outputs][hidden], head bias
//   uint8    a vector for each piece [pieces][piece width]
import { type Odds, oddsOf } from './odds.js';
import { PieceTrie, UNKNOWN_LETTER } from './piece-trie.js';
import { MAX_PASSAGE_CHARS } from './sentences.js';
import { CONTROL_PIECES, type Vocabulary } from './vocabulary.js';

const FORMAT_VERSION = 1;
const HEADER_BYTES = 20;
/** The most characters that NFKC makes of one. */
const MAX_EXPANSION = 18;

export interface Screening {
  readonly odds: Odds;
  readonly letters: number;
  /** Letters that the vocabulary lacks, or has only as a piece of their own. */
  readonly unfamiliarLetters: number;
  /** In the worst stretch, by how many the letters that the vocabulary lacks outnumber the others. */
  readonly unknownRun: number;
}

interface Layer {
  readonly weights: Float32Array;
  readonly bias: Float32Array;
  readonly output: Float32Array;
}

/** Two units at a time, whose sums do not wait for each other. */
function applyLayer({ weights, bias, output }: Layer, input: Float32Array, floor: number): Float32Array {
  const { length } = input;
  for (let unit = 0; unit < output.length; unit += 2) {
    let even = bias[unit] as number;
    let odd = bias[unit + 1] as number;
    for (let index = 0, at = unit * length; index < length; index++, at++) {
      const value = input[index] as number;
      even += (weights[at] as number) * value;
      odd += (weights[at + length] as number) * value;
    }
    output[unit] = Math.max(even, floor);
    output[unit + 1] = Math.max(odd, floor);
  }
  return output;
}

/** A bag-of-pieces network that scores a passage in microseconds, so that it can read all of a long text. */
export class Screen {
  readonly #trie: PieceTrie;
  readonly #width: number;
  readonly #vectors: Uint8Array;
  readonly #hidden: Layer;
  readonly #head: Layer;
  readonly #ids = new Int32Array(MAX_PASSAGE_CHARS * MAX_EXPANSION + 1);
  /** By a piece's id. */
  readonly #letters: Uint8Array;
  readonly #isLoneLetter: Uint8Array;
  readonly #pooled: Float32Array;

  constructor(bytes: SharedArrayBuffer, { edges, letters, isLoneLetter }: Vocabulary) {
    const file = Buffer.from(bytes);
    const field = (index: number): number => file.readUInt32LE(index * 4);
    if (field(0) !== FORMAT_VERSION) throw new Error(`screen.bin has format ${field(0)}, not ${FORMAT_VERSION}`);
    let offset = HEADER_BYTES;
    const floats = (length: number): Float32Array => {
      const start = offset;
      offset += length * 4;
      return Float32Array.from({ length }, (_, index) => file.readFloatLE(start + index * 4));
    };
    const layer = (inputs: number, units: number): Layer => ({
      weights: floats(inputs * units),
      bias: floats(units),
      output: new Float32Array(units),
    });
    this.#width = field(2);
    this.#pooled = new Float32Array(3 * this.#width);
    this.#hidden = layer(this.#pooled.length, field(3));
    this.#head = layer(field(3), field(4));
    this.#vectors = file.subarray(offset);
    if (this.#vectors.length !== letters.length * this.#width)
      throw new Error('screen.bin does not fit tokenizer.json');
    this.#trie = new PieceTrie(edges, CONTROL_PIECES.length);
    this.#letters = letters;
    this.#isLoneLetter = isLoneLetter;
  }

  read(passage: string): Screening {
    const ids = this.#ids;
    const count = this.#trie.cut(passage.normalize('NFKC').toLowerCase(), ids);
    let [known, letters, unfamiliarLetters, run, unknownRun] = [0, 0, 0, 0, 0];
    for (let index = 0; index < count; index++) {
      const id = ids[index] as number;
      if (id === UNKNOWN_LETTER) {
        letters++;
        unfamiliarLetters++;
        unknownRun = Math.max(unknownRun, ++run);
      } else {
        letters += this.#letters[id] as number;
        unfamiliarLetters += this.#isLoneLetter[id] as number;
        run = Math.max(0, run - (this.#letters[id] as number));
        ids[known++] = id;
      }
    }
    this.#pool(known);
    const odds = oddsOf(applyLayer(this.#head, applyLayer(this.#hidden, this.#pooled, 0), -Infinity));
    return { odds, letters, unfamiliarLetters, unknownRun };
  }

  /** The maximum, the mean and the first of the pieces' vectors. */
  #pool(count: number): void {
    const width = this.#width;
    const vectors = this.#vectors;
    const ids = this.#ids;
    for (let column = 0; column < width; column++) {
      let largest = 0;
      let sum = 0;
      for (let index = 0; index < count; index++) {
        const value = vectors[(ids[index] as number) * width + column] as number;
        largest = Math.max(largest, value);
        sum += value;
      }
      this.#pooled[column] = largest;
      this.#pooled[width + column] = sum / Math.max(count, 1);
      this.#pooled[2 * width + column] = count > 0 ? (vectors[(ids[0] as number) * width + column] as number) : 0;
    }
  }
}
