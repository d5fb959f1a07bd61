// Sets of bytes, each as the bits of one number. Letters are ASCII's, as in PCRE without Unicode.

export type ByteSet = bigint;

export const range = (low: number, high: number): ByteSet => (2n << BigInt(high)) - (1n << BigInt(low));
export const single = (byte: number): ByteSet => 1n << BigInt(byte);

export const ALL = range(0, 255);
const UPPER = range(65, 90);
const LOWER = range(97, 122);
const DIGIT = range(48, 57);
const WORD = UPPER | LOWER | DIGIT | single(95);
const SPACE = range(9, 13) | single(32);
const BLANK = single(9) | single(32);

/** By the letter of their escape. Its capital means the rest. */
export const ESCAPED_SETS: Readonly<Record<string, ByteSet>> = {
  d: DIGIT,
  w: WORD,
  s: SPACE,
  h: BLANK | single(0xa0),
  v: range(10, 13) | single(0x85),
};

export const POSIX_SETS: ReadonlyMap<string, ByteSet> = new Map([
  ['alnum', UPPER | LOWER | DIGIT],
  ['alpha', UPPER | LOWER],
  ['ascii', range(0, 127)],
  ['blank', BLANK],
  ['cntrl', range(0, 31) | single(127)],
  ['digit', DIGIT],
  ['graph', range(33, 126)],
  ['lower', LOWER],
  ['print', range(32, 126)],
  ['punct', range(33, 126) & ~(UPPER | LOWER | DIGIT)],
  ['space', SPACE],
  ['upper', UPPER],
  ['word', WORD],
  ['xdigit', DIGIT | range(65, 70) | range(97, 102)],
]);

export const inBothCases = (set: ByteSet): ByteSet => set | ((set & UPPER) << 32n) | ((set & LOWER) >> 32n);

function escaped(byte: number): string {
  const character = String.fromCharCode(byte);
  return /\w/.test(character) ? character : `\\x${byte.toString(16).padStart(2, '0')}`;
}

/** In JavaScript's notation. */
export function sourceOf(set: ByteSet): string {
  const bits = [...set.toString(2)].reverse().join('');
  const ranges = [...bits.matchAll(/1+/g)].map(({ index, 0: { length } }) =>
    length === 1 ? escaped(index) : `${escaped(index)}-${escaped(index + length - 1)}`,
  );
  return set !== 0n && (set & (set - 1n)) === 0n ? ranges.join('') : `[${ranges.join('')}]`;
}
