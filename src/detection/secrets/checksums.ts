const BASE62 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

export function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const digit = Number(digits[digits.length - 1 - place]) * (place % 2 === 1 ? 2 : 1);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 === 0;
}

const VERHOEFF_STEP = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];

/** Verhoeff's scheme multiplies in the symmetry group of a pentagon: 0 to 4 are rotations, 5 to 9 reflections. */
export function passesVerhoeff(digits: string): boolean {
  let product = 0;
  for (let place = 0; place < digits.length; place++) {
    let digit = Number(digits[digits.length - 1 - place]);
    for (let turn = 0; turn < place % 8; turn++) digit = VERHOEFF_STEP[digit] as number;
    const rotation = (product < 5 ? product + digit : product - digit + 10) % 5;
    product = rotation + (product < 5 === digit < 5 ? 0 : 5);
  }
  return product === 0;
}

/** The sum of the leading digits, each multiplied by its weight. */
export function weightedSum(digits: string, weights: readonly number[]): number {
  return weights.reduce((sum, weight, index) => sum + weight * Number(digits[index]), 0);
}

/** The remainder by 97 of a long number in which A to Z stand for 10 to 35. */
export function modulo97(characters: string): number {
  let remainder = 0;
  for (const character of characters) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder;
}

function crc32(ascii: string): number {
  let crc = ~0;
  for (let at = 0; at < ascii.length; at++) {
    crc ^= ascii.charCodeAt(at);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** GitHub's and npm's tokens end in the CRC-32 of their random part, as six base-62 digits. */
export function endsInBase62Crc(token: string): boolean {
  const body = token.slice(token.indexOf('_') + 1);
  const stated = [...body.slice(-6)].reduce((value, digit) => value * 62 + BASE62.indexOf(digit), 0);
  return stated === crc32(body.slice(0, -6));
}

/** Grafana's tokens end in the CRC-32 of all that precedes it, as little-endian hex. */
export function endsInHexCrc(token: string): boolean {
  return Buffer.from(token.slice(-8), 'hex').readUInt32LE() === crc32(token.slice(0, -9));
}
