// Reads and tests the number of a byte comparison, as clamscan does.
import type { ByteCompare } from '../syntax/byte-compare.js';
import { compare } from '../syntax/expression.js';

function readBinary(field: Buffer, isLittleEndian: boolean): bigint {
  const value = BigInt(`0x${(isLittleEndian ? Buffer.from(field).reverse() : field).toString('hex')}`);
  return BigInt.asIntN(64, value);
}

const LEADING_BLANKS = /^[\t-\r ]+/;

/** Like C's strtol, which reads as far as it can. With `isExact`, that must be the end. */
function readDigits(text: string, isHex: boolean, isExact: boolean): bigint | undefined {
  const number = isHex ? /^([+-]?)(?:0x(?=[\da-f]))?([\da-f]*)/i : /^([+-]?)(\d*)/;
  const [read = '', sign, digits] = number.exec(text.replace(LEADING_BLANKS, '')) ?? [];
  if (isExact && read.length < text.length) return undefined;
  const value = BigInt(`${isHex ? '0x' : ''}0${digits}`);
  return sign === '-' ? -value : value;
}

/** Whole pairs of digits, the lowest first. */
function readHexPairs(text: string, isExact: boolean): bigint | undefined {
  const digits = text.replace(LEADING_BLANKS, '').replace(/^0x/i, '');
  if (isExact && (digits !== text || text.length % 2 === 1)) return undefined;
  const pairs = Buffer.from(digits.length % 2 === 1 ? `0${digits}` : digits, 'hex');
  return BigInt(`0x0${pairs.reverse().toString('hex')}`);
}

function readNumber(field: Buffer, options: string): bigint | undefined {
  const isLittleEndian = options.includes('l');
  // Without a byte order, only a decimal number is ever read.
  if (!/[hdai]/.test(options) || !/[lbd]/.test(options)) return undefined;
  if (options.includes('i')) return readBinary(field, isLittleEndian);
  const text = field.toString('latin1');
  const isHex = options.includes('h') || (options.includes('a') && /^0x./is.test(text));
  if (!isLittleEndian) return readDigits(text, isHex, options.includes('e'));
  return isHex ? readHexPairs(text, options.includes('e')) : undefined;
}

export function comparesTrue(
  { distance, length, options, comparisons }: ByteCompare,
  bytes: Buffer,
  origin: number,
): boolean {
  const start = origin + distance;
  if (start < 0 || start + length > bytes.length) return false;
  const value = readNumber(bytes.subarray(start, start + length), options);
  return value !== undefined && comparisons.every(([operator, other]) => compare(value, operator, BigInt(other)));
}
