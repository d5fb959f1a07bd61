// The first stage, which models/training/screen.py trains and writes. All numbers are little-endian:
//
//   uint32   format version, pieces, piece width, hidden width, classes
//   float32  hidden weights [hidden][3 * piece width], hidden bias, head weights [classes][hidden], head bias
//   uint8    a vector for each piece [pieces][piece width]
import { type Odds, oddsOfClasses } from './odds.js';
import { PieceTrie } from './piece-trie.js';
import { MAX_PASSAGE_CHARS } from './sentences.js';

const FORMAT_VERSION = 1;
const HEADER_BYTES = 20;
const CONTROL_PIECES = 4;

interface Layer {
  readonly weights: Float32Array;
  readonly bias: Float32Array;
  readonly output: Float32Array;
}

function applyLayer({ weights, bias, output }: Layer, input: Float32Array, floor: number): Float32Array {
  for (let unit = 0, at = 0; unit < output.length; unit++) {
    let sum = bias[unit] as number;
    for (let index = 0; index < input.length; index++) sum += (weights[at++] as number) * (input[index] as number);
    output[unit] = Math.max(sum, floor);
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
  readonly #ids = new Int32Array(MAX_PASSAGE_CHARS + 1);
  readonly #pooled: Float32Array;

  constructor(file: Buffer, pieces: readonly string[]) {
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
    if (this.#vectors.length !== pieces.length * this.#width) throw new Error('screen.bin does not fit tokenizer.json');
    this.#trie = new PieceTrie(pieces, CONTROL_PIECES);
  }

  score(passage: string): Odds {
    this.#pool(this.#trie.cut(passage.toLowerCase(), this.#ids));
    return oddsOfClasses(applyLayer(this.#head, applyLayer(this.#hidden, this.#pooled, 0), -Infinity));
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
