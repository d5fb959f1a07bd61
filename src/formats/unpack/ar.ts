// ar, and so deb: "!<arch>\n", then 60-byte text headers, each followed by its data and padded to an even length.

import { decodeName, untilNul } from '../archive/member-name.js';
import { gap, type Part, partsOf, strayData, TRAILING_DATA } from '../archive/part.js';
import type { Content } from '../content.js';

const MAGIC_BYTES = 8;
const HEADER_BYTES = 60;
const MAX_NAME_BYTES = 4096;
const SYMBOL_TABLE = /^(\/|\/SYM64\/|\/<\w+>\/|__\.SYMDEF.*)$/;

export function* arParts({ bytes }: Content): Generator<Part> {
  let longNames: Buffer = Buffer.alloc(0);
  let at = MAGIC_BYTES;
  while (at < bytes.length) {
    const header = bytes.toString('latin1', at, at + HEADER_BYTES);
    const size = Number(/^(\d+) *`\n$/.exec(header.slice(48))?.[1]);
    if (Number.isNaN(size)) {
      if (/[^\n\0]/.test(header)) yield gap(header.length < HEADER_BYTES ? 'truncated' : 'damaged');
      yield* strayData(TRAILING_DATA, bytes.subarray(at));
      return;
    }
    let name = header.slice(0, 16).trimEnd();
    let data = bytes.subarray(at + HEADER_BYTES, at + HEADER_BYTES + size);
    const problem = data.length < size ? 'truncated' : undefined;
    at += HEADER_BYTES + size + (size % 2);

    if (name === '//') {
      longNames = data;
    } else if (/^\/\d+$/.test(name)) {
      const start = Number(name.slice(1));
      name = decodeName(untilNul(longNames.subarray(start, start + MAX_NAME_BYTES))).split('\n', 1)[0] as string;
    } else if (/^#1\/\d+$/.test(name)) {
      const nameBytes = Number(name.slice(3));
      name = decodeName(untilNul(data.subarray(0, Math.min(nameBytes, MAX_NAME_BYTES))));
      data = data.subarray(nameBytes);
    }
    if (name !== '//' && !SYMBOL_TABLE.test(name)) yield* partsOf(name.replace(/\/$/, ''), { bytes: data, problem });
    else if (problem) yield gap(problem);
  }
}
