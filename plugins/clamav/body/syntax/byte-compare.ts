// `id(>>offset#options#comparisons)` reads a number at a distance from where another subsignature last matched. The
// options are its notation (h, d, a for either, or i for binary), its byte order (l or b), e for exact, and its length.
import type { Comparison } from './expression.js';
import { skip } from './skip.js';

const NUMBER = '(?:0[xX][\\da-fA-F]+|\\d+)';
const BYTE_COMPARE = new RegExp(`^(\\d+)\\((>>|<<)(${NUMBER})#([hdailbe]*)(${NUMBER})#(.+)\\)$`);
const COMPARISON = new RegExp(`^([<=>])(-?)(${NUMBER})$`);
const MAX_DIGITS = 1024;

export interface ByteCompare {
  readonly after: number;
  readonly distance: number;
  readonly options: string;
  readonly length: number;
  /** With each value in decimal, since it may have 64 bits. */
  readonly comparisons: readonly (readonly [Comparison, string])[];
}

/** As in C, a leading zero means octal. */
const integer = (text: string): bigint => BigInt(/^0[0-7]+$/.test(text) ? `0o${text}` : text);

export function parseByteCompare(text: string): ByteCompare {
  const [, id, direction, distance = '', options = '', size = '', tests = ''] = BYTE_COMPARE.exec(text) ?? skip();
  const comparisons = tests.split(',').map((test) => {
    const [, operator, sign, value = ''] = COMPARISON.exec(test) ?? skip();
    return [operator as Comparison, `${sign}${integer(value)}`] as const;
  });
  const length = Number(integer(size));
  const fits = options.includes('i') ? [1, 2, 4, 8].includes(length) : length > 0 && length <= MAX_DIGITS;
  if (!fits || comparisons.length > 2 || /[hdai].*[hdai]|[lb].*[lb]/.test(options)) skip();
  return {
    after: Number(id),
    distance: Number(integer(distance)) * (direction === '<<' ? -1 : 1),
    options,
    length,
    comparisons,
  };
}
