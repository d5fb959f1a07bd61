// Group 4 fax coding (ITU-T T.6), in which PDFs keep black and white pictures. Each row is told by where its colour
// changes, against the row above.
import type { GreyImage } from './picture.js';

/** The codes of T.4 in hexadecimal, each behind a 1 bit: for runs of 0 to 63, and then for the multiples of 64. */
const WHITE_CODES = `
  135 47 17 18 1b 1c 1e 1f 33 34 27 28 48 43 74 75 6a 6b a7 8c 88 97 83 84 a8 ab 93 a4 98 102 103 11a 11b 112 113 114
  115 116 117 128 129 12a 12b 12c 12d 104 105 10a 10b 152 153 154 155 124 125 158 159 15a 15b 14a 14b 132 133 134 3b
  32 57 b7 136 137 164 165 168 167 2cc 2cd 2d2 2d3 2d4 2d5 2d6 2d7 2d8 2d9 2da 2db 298 299 29a 58 29b`;
const BLACK_CODES = `
  437 a 7 6 b 13 12 23 45 44 84 85 87 104 107 218 417 418 408 867 868 86c 837 828 817 818 10ca 10cb 10cc 10cd 1068
  1069 106a 106b 10d2 10d3 10d4 10d5 10d6 10d7 106c 106d 10da 10db 1054 1055 1056 1057 1064 1065 1052 1053 1024 1037
  1038 1027 1028 1058 1059 102b 102c 105a 1066 1067 40f 10c8 10c9 105b 1033 1034 1035 206c 206d 204a 204b 204c 204d
  2072 2073 2074 2075 2076 2077 2052 2053 2054 2055 205a 205b 2064 2065`;
const LONG_CODES = '808 80c 80d 1012 1013 1014 1015 1016 1017 101c 101d 101e 101f';
const MAX_CODE_BITS = 13;
const MULTIPLE = 64;

const runsOf = (codes: string): Map<number, number> =>
  new Map(
    `${codes} ${LONG_CODES}`
      .trim()
      .split(/\s+/)
      .map((code, index) => [Number.parseInt(code, 16), index < MULTIPLE ? index : (index - MULTIPLE + 1) * MULTIPLE]),
  );
const RUNS = [runsOf(WHITE_CODES), runsOf(BLACK_CODES)] as const;
/** A number is how far a change lies from the one above it. */
const MODES = new Map<number, number | 'runs' | 'pass'>([
  [0b1_1, 0],
  [0b1_011, 1],
  [0b1_010, -1],
  [0b1_001, 'runs'],
  [0b1_0001, 'pass'],
  [0b1_000011, 2],
  [0b1_000010, -2],
  [0b1_0000011, 3],
  [0b1_0000010, -3],
]);

class CodeReader {
  #bit = 0;

  constructor(readonly input: Buffer) {}

  read<Meaning>(codes: ReadonlyMap<number, Meaning>): Meaning | undefined {
    for (let code = 1; code < 1 << MAX_CODE_BITS && this.#bit < this.input.length * 8; this.#bit++) {
      code = code * 2 + (((this.input[this.#bit >> 3] as number) >> (7 - (this.#bit & 7))) & 1);
      if (!codes.has(code)) continue;
      this.#bit++;
      return codes.get(code);
    }
    return undefined;
  }

  /** NaN for a code that there is not. */
  run(colour: number): number {
    let total = 0;
    for (let part = MULTIPLE; part >= MULTIPLE; total += part) part = this.read(RUNS[colour as 0 | 1]) ?? Number.NaN;
    return total;
  }

  align(): void {
    this.#bit = Math.ceil(this.#bit / 8) * 8;
  }
}

/** Where the colour changes, starting from white. */
function readRow(reader: CodeReader, above: readonly number[], width: number): number[] | undefined {
  const changes: number[] = [];
  for (let x = -1, index = 0; x < width; ) {
    const colour = changes.length % 2;
    index = Math.max(0, index - 3);
    while (index % 2 !== colour || (above[index] ?? width) <= x) index++;
    const mode = reader.read(MODES);
    const start = Math.max(0, x);
    if (mode === undefined) return undefined;
    if (mode === 'pass') x = above[index + 1] ?? width;
    else {
      if (mode === 'runs') changes.push(start + reader.run(colour));
      x = mode === 'runs' ? (changes.at(-1) as number) + reader.run(1 - colour) : (above[index] ?? width) + mode;
      changes.push(x);
    }
    if (!(x >= start) || changes.length > width + 2) return undefined;
  }
  return changes;
}

/** Rows after a damaged one stay white. */
export function decodeFax(input: Buffer, width: number, height: number, isByteAligned: boolean): GreyImage {
  const pixels = new Uint8Array(width * height).fill(255);
  const reader = new CodeReader(input);
  let changes: number[] | undefined = [];
  for (let y = 0; y < height && changes; y++) {
    changes = readRow(reader, changes, width);
    const row = pixels.subarray(y * width, (y + 1) * width);
    for (let index = 0; changes && index < changes.length; index += 2) row.fill(0, changes[index], changes[index + 1]);
    if (isByteAligned) reader.align();
  }
  return { width, height, pixels };
}
