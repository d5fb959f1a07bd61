// The `PowerPoint Document` stream is a tree of records: 4 bits of version (15 for a container), 12 of instance, a
// 16-bit type and a 32-bit length. Embedded objects and the VBA project are compound files inside records.
import { inflateBounded } from '../inflate.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import type { OleStorage } from '../ole/compound-file.js';
import type { OfficeFacts } from './office-document.js';

const RECORD = { wideText: 0x0fa0, narrowText: 0x0fa8, string: 0x0fba, object: 0x1011 };
const CONTAINER = 0x0f;
const HEADER_BYTES = 8;
const ENCRYPTED_TOKEN = 0xf3d1c4df;
/** The unpacked size and the zlib header. */
const PACKED_PREFIX_BYTES = 6;

export function readPowerPoint(presentation: Buffer, storage: OleStorage, facts: OfficeFacts): void {
  const currentUser = storage.streams.get('current user')?.read();
  if (currentUser && new ByteCursor(currentUser, 12).uint32() === ENCRYPTED_TOKEN) {
    facts.traits.add('encrypted');
    return;
  }
  const texts: [body: Buffer, encoding: BufferEncoding][] = [];
  const cursor = new ByteCursor(presentation);
  while (cursor.remaining >= HEADER_BYTES) {
    const options = cursor.uint16();
    const type = cursor.uint16();
    const length = cursor.uint32();
    if ((options & CONTAINER) === CONTAINER) continue;
    const body = cursor.take(length);
    if (type === RECORD.narrowText) texts.push([body, 'latin1']);
    if (type === RECORD.wideText || type === RECORD.string) texts.push([body, 'utf16le']);
    if (type !== RECORD.object) continue;
    facts.embedded.push({
      name: `${storage.path}object-${facts.embedded.length + 1}`,
      read: (maxBytes) => (options >> 4 === 0 ? body : inflateBounded(body.subarray(PACKED_PREFIX_BYTES), maxBytes)),
    });
  }
  if (cursor.overran) facts.problems.add('the presentation is corrupt: a record runs past its end');
  facts.textSources.push(() =>
    texts.map(([body, encoding]) => body.toString(encoding).replace(/[\r\v]/g, '\n')).join('\n'),
  );
}
