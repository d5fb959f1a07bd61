// RPM: a 96-byte lead, a signature header, the main header, and a compressed cpio archive.
// A header is [magic, reserved, entry count, store size], 16-byte entries [tag, type, offset, count], and the store.

import { gap, member, type Part } from '../archive/part.js';
import type { Content } from '../content.js';
import { detectType } from '../file-type/readings.js';

const LEAD_BYTES = 96;
const HEADER_MAGIC = 0x8eade801;
const ENTRY_BYTES = 16;
const MAX_SCRIPTS_A_TAG = 1000;

/** The tags of scripts that run at installation. */
const SCRIPTS = new Map([
  [1023, 'pre-install'],
  [1024, 'post-install'],
  [1025, 'pre-uninstall'],
  [1026, 'post-uninstall'],
  [1065, 'trigger'],
  [1079, 'verify'],
  [1151, 'pre-transaction'],
  [1152, 'post-transaction'],
  [5066, 'file-trigger'],
  [5076, 'transaction-file-trigger'],
]);

interface Header {
  readonly entries: Buffer;
  readonly store: Buffer;
  readonly end: number;
}

function readHeader(bytes: Buffer, at: number): Header | undefined {
  if (at + ENTRY_BYTES > bytes.length || bytes.readUInt32BE(at) !== HEADER_MAGIC) return undefined;
  const storeStart = at + ENTRY_BYTES * (1 + bytes.readUInt32BE(at + 8));
  const end = storeStart + bytes.readUInt32BE(at + 12);
  if (end > bytes.length) return undefined;
  return { entries: bytes.subarray(at + ENTRY_BYTES, storeStart), store: bytes.subarray(storeStart, end), end };
}

function* scriptsOf({ entries, store }: Header): Generator<Part> {
  for (let at = 0; at < entries.length; at += ENTRY_BYTES) {
    const occasion = SCRIPTS.get(entries.readUInt32BE(at));
    if (occasion === undefined) continue;
    const count = entries.readUInt32BE(at + 12);
    let start = entries.readUInt32BE(at + 8);
    for (let index = 0; index < count; index++) {
      const end = index < MAX_SCRIPTS_A_TAG ? store.indexOf(0, start) : -1;
      if (end < 0) {
        yield gap('damaged');
        return;
      }
      yield member(`${occasion}.sh`, store.subarray(start, end), { role: 'code', type: 'shell' });
      start = end + 1;
    }
  }
}

export function* rpmParts({ bytes }: Content): Generator<Part> {
  const signature = readHeader(bytes, LEAD_BYTES);
  const main = signature && readHeader(bytes, Math.ceil(signature.end / 8) * 8);
  if (!main) {
    yield gap('damaged');
    return;
  }
  yield* scriptsOf(main);
  const payload = bytes.subarray(main.end);
  if (detectType(payload).family !== 'archive')
    yield gap(payload.length === 0 ? 'truncated' : 'unsupported', 'payload');
  yield member('payload', payload);
}
