// Symbian packages before version 9: a header that points at a list of records, which point at names and data.

import { inflateZlib } from '../archive/inflate-member.js';
import { gap, type Part, partsOf, type UnpackBudget } from '../archive/part.js';
import type { Content } from '../content.js';

const HEADER_BYTES = 100;
const RELEASE_6_UID = 0x10003a12;
const IS_UNICODE = 0x01;
const IS_UNCOMPRESSED = 0x08;
const MAX_NAME_BYTES = 1024;

const FILE = 0;
const FILE_A_LANGUAGE = 1;
const OPTIONS = 2;
const ELSE_IF = 4;
const END_IF = 6;

export function* sisParts({ bytes }: Content, budget: UnpackBudget): Generator<Part> {
  if (bytes.length < HEADER_BYTES || bytes.readUInt32LE(4) !== RELEASE_6_UID) {
    yield { kind: 'gap', reason: 'this version of the Symbian package format cannot be opened' };
    return;
  }
  const word = (at: number): number => (at + 4 <= bytes.length ? bytes.readUInt32LE(at) : Number.NaN);
  const languages = bytes.readUInt16LE(18);
  const options = bytes.readUInt16LE(36);
  let at = word(52);
  for (let left = bytes.readUInt16LE(20); left > 0; left--) {
    const kind = word(at);
    if (!(kind <= END_IF)) {
      yield gap('damaged');
      return;
    }
    if (kind !== FILE && kind !== FILE_A_LANGUAGE) {
      if (kind === OPTIONS) at += 24 + 8 * languages * word(at + 4);
      else at += kind <= ELSE_IF ? 8 + word(at + 4) : 4;
      continue;
    }
    const rawName = bytes.subarray(word(at + 24), word(at + 24) + Math.min(MAX_NAME_BYTES, word(at + 20)));
    const name = rawName.toString(options & IS_UNICODE ? 'utf-16le' : 'latin1').replaceAll('\\', '/');
    const copies = kind === FILE ? 1 : languages;
    for (let copy = 0; copy < copies; copy++) {
      const size = word(at + 28 + 4 * copy);
      const start = word(at + 28 + 4 * (copies + copy));
      const data = bytes.subarray(start, start + size);
      if (data.length !== size) {
        yield gap('truncated', name);
        return;
      }
      const isStored = size === 0 || options & IS_UNCOMPRESSED;
      yield* partsOf(name, isStored ? { bytes: data } : inflateZlib(data, budget.maxChildBytes));
    }
    at += 36 + 12 * copies;
  }
}
