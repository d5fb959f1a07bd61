// Writes a part as instructions, and reads back what a search needs to know of them.
import { type Element, lengthsOf } from '../syntax/hex.js';
import { skip } from '../syntax/skip.js';
import { CHOICE_BYTES, FLAG, MAX_PART_BYTES, MAX_SPREAD, OP, PART, type Records } from './layout.js';

const MAX_COUNT = 0xffff;

export const LOWER_CASE = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 65 && byte <= 90 ? byte | 32 : byte));

interface Style {
  readonly ignoresCase: boolean;
  readonly isWide: boolean;
}

const twoBytes = (count: number): number[] => (count > MAX_COUNT ? skip() : [count & 0xff, count >>> 8]);

function encodeElement(element: Element, style: Style, code: number[]): void {
  const { ignoresCase, isWide } = style;
  const flags =
    ('isNegated' in element && element.isNegated ? FLAG.negated : 0) |
    ('side' in element && element.side ? FLAG[element.side] : 0) |
    (isWide ? FLAG.wide : 0);
  switch (element.kind) {
    case 'bytes':
      for (let index = 0; index < element.bytes.length; index++) {
        const byte = element.bytes[index] as number;
        const rest = Math.min(element.bytes.length - index, MAX_COUNT);
        if (index % MAX_COUNT === 0) code.push(ignoresCase ? OP.folded : OP.bytes, ...twoBytes(rest));
        code.push(ignoresCase ? (LOWER_CASE[byte] as number) : byte);
      }
      return;
    case 'nibble':
      code.push(OP.nibble, element.mask, element.value);
      return;
    case 'any':
      code.push(OP.any, ...twoBytes(element.count));
      return;
    case 'class':
      code.push(OP.class, flags, element.name.charCodeAt(0));
      return;
    case 'near': {
      const { min, max, byte } = element;
      const how = byte === undefined ? FLAG.anyByte : ignoresCase ? FLAG.folded : 0;
      code.push(OP.near, flags | how, min, max, (ignoresCase ? LOWER_CASE[byte ?? 0] : byte) ?? 0);
      return;
    }
    case 'choice': {
      const options = element.options
        .map((option) => encodeElements(option, style))
        .flatMap((option) => [...twoBytes(option.length), ...option]);
      code.push(OP.choice, flags, ...[options.length, ...lengthsOf([element])].flatMap(twoBytes));
      for (const byte of options) code.push(byte);
    }
  }
}

function encodeElements(elements: readonly Element[], style: Style): number[] {
  const code: number[] = [];
  for (const element of elements) encodeElement(element, style, code);
  code.push(OP.end);
  return code;
}

export function encodePart(elements: readonly Element[], style: Style): number[] {
  const [min, max] = lengthsOf(elements);
  return max > MAX_PART_BYTES || max - min > MAX_SPREAD ? skip() : encodeElements(elements, style);
}

/** Bytes that every match of a part has. */
export interface Run {
  /** Where they are among the records' bytes. */
  readonly at: number;
  readonly length: number;
  readonly ignoresCase: boolean;
  /** How far into the part they start, and by how much more they may. */
  readonly offset: number;
  readonly spread: number;
}

export interface Outline {
  readonly runs: readonly Run[];
  readonly minLength: number;
  readonly maxLength: number;
}

export const countAt = (bytes: Uint8Array, at: number): number =>
  (bytes[at] as number) | ((bytes[at + 1] as number) << 8);

export function outlineOf({ bytes }: Records, part: number): Outline {
  const runs: Run[] = [];
  let [offset, spread] = [0, 0];
  for (let at = (part + PART.instructions) * 4; bytes[at] !== OP.end; ) {
    const op = bytes[at];
    const count = countAt(bytes, at + 1);
    if (op === OP.bytes || op === OP.folded) {
      runs.push({ at: at + 3, length: count, ignoresCase: op === OP.folded, offset, spread });
      offset += count;
      at += 3 + count;
    } else if (op === OP.choice) {
      offset += countAt(bytes, at + 4);
      spread += countAt(bytes, at + 6) - countAt(bytes, at + 4);
      at += CHOICE_BYTES + countAt(bytes, at + 2);
    } else if (op === OP.near) at += 5;
    else {
      if (op === OP.any) offset += count;
      else if (op === OP.nibble || (count & (FLAG.before | FLAG.after)) === 0) offset++;
      at += 3;
    }
  }
  return { runs, minLength: offset, maxLength: offset + spread };
}
