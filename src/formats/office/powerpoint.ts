// The `PowerPoint Document` stream holds trees of records: 4 bits of version (15 for a container), 12 of instance, a
// 16-bit type and a 32-bit length. Each save appends a persist directory that says where the trees start; what lies
// between them is dead. Embedded objects and the VBA project are compound files inside records.
import { inflateBounded } from '../inflate.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import type { OleStorage } from '../ole/compound-file.js';
import type { OfficeFacts } from './office-document.js';

const RECORD = {
  wideText: 0x0fa0,
  narrowText: 0x0fa8,
  string: 0x0fba,
  userEdit: 0x0ff5,
  object: 0x1011,
  persistDirectory: 0x1772,
};
const LEAVES = new Set([RECORD.wideText, RECORD.narrowText, RECORD.string, RECORD.object]);
const CONTAINER = 0x0f;
const HEADER_BYTES = 8;
const MAX_RECORDS = 8_000_000;
/** Records that share bytes could multiply the text. */
const MAX_TEXT_FACTOR = 4;
const ENCRYPTED_TOKEN = 0xf3d1c4df;
/** The unpacked size and the zlib header. */
const PACKED_PREFIX_BYTES = 6;
/** PowerPoint 95 has other records and no macros, and keeps its text and objects in streams of their own. */
const POWERPOINT_95 = Buffer.from('03000000ffff', 'hex');

interface SlideRecord {
  readonly options: number;
  readonly type: number;
  readonly start: number;
  readonly end: number;
  readonly body: Buffer;
}

/** Undefined for one that runs past `limit`. */
function recordAt(stream: Buffer, start: number, limit = stream.length): SlideRecord | undefined {
  const cursor = new ByteCursor(stream, start);
  const [options, type, body] = [cursor.uint16(), cursor.uint16(), cursor.take(cursor.uint32())];
  return cursor.position <= limit ? { options, type, start, end: cursor.position, body } : undefined;
}

/** Where the records of every save start. Undefined when the chain of saves is broken. */
function readPersistDirectories(stream: Buffer, lastEdit: number): Set<number> | undefined {
  const starts = new Set<number>();
  const edits = new Set<number>();
  let bytesLeft = stream.length;
  let at = lastEdit;
  do {
    edits.add(at);
    const edit = recordAt(stream, at);
    if (edit?.type !== RECORD.userEdit) return undefined;
    const fields = new ByteCursor(edit.body, 8);
    at = fields.uint32();
    const directory = recordAt(stream, fields.uint32());
    if (directory?.type !== RECORD.persistDirectory || directory.body.length > bytesLeft) return undefined;
    bytesLeft -= directory.body.length;
    for (const entries = new ByteCursor(directory.body); entries.remaining > 0; ) {
      for (let count = entries.uint32() >>> 20; count > 0 && entries.remaining > 0; count--)
        starts.add(entries.uint32());
      if (starts.size > MAX_RECORDS) return undefined;
    }
  } while (at !== 0 && !edits.has(at));
  return starts;
}

/** The records with text or an object, and the containers that hold something other than records. */
class RecordWalk {
  readonly found: SlideRecord[] = [];
  readonly #seen = new Set<number>();

  constructor(readonly stream: Buffer) {}

  get isFull(): boolean {
    return this.#seen.size >= MAX_RECORDS;
  }

  /** Reads the records that follow one another from `start`, with all in them. False if one runs past `end`. */
  read(start: number, end: number): boolean {
    const containers: SlideRecord[] = [];
    const isWhole = this.#readRow(start, end, containers);
    for (const container of containers) {
      const holdsRecords = this.#readRow(container.start + HEADER_BYTES, container.end, containers);
      if (!holdsRecords && !LEAVES.has(container.type)) this.found.push(container);
    }
    return isWhole;
  }

  #readRow(start: number, end: number, containers: SlideRecord[]): boolean {
    for (let at = start; at + HEADER_BYTES <= end && !this.#seen.has(at) && !this.isFull; ) {
      const record = recordAt(this.stream, at, end);
      if (!record) return false;
      this.#seen.add(at);
      if (LEAVES.has(record.type)) this.found.push(record);
      if ((record.options & CONTAINER) === CONTAINER) containers.push(record);
      at = record.end;
    }
    return true;
  }
}

/** Of a damaged container, whatever reads as words. */
function textOf({ type, body }: SlideRecord): string {
  if (!LEAVES.has(type))
    return (
      body
        .toString('latin1')
        .replaceAll('\0', '')
        .match(/[ -~]{8,}/g) ?? []
    ).join('\n');
  return body.toString(type === RECORD.narrowText ? 'latin1' : 'utf16le').replace(/[\r\v]/g, '\n');
}

export function readPowerPoint(presentation: Buffer, storage: OleStorage, facts: OfficeFacts): void {
  const currentUser = new ByteCursor(storage.streams.get('current user')?.read() ?? Buffer.alloc(0), 12);
  if (currentUser.uint32() === ENCRYPTED_TOKEN) {
    facts.traits.add('encrypted');
    return;
  }
  const listed = readPersistDirectories(presentation, currentUser.uint32());
  if (!listed && presentation.subarray(0, POWERPOINT_95.length).equals(POWERPOINT_95)) return;
  const walk = new RecordWalk(presentation);
  // Other programs read from the start, and may come upon records that no directory lists.
  let isWhole = walk.read(0, presentation.length) || listed !== undefined;
  for (const start of listed ?? []) {
    const record = recordAt(presentation, start);
    if (record) walk.read(start, record.end);
    else isWhole = false;
  }
  if (!isWhole) facts.problems.add('the presentation is corrupt: a record runs past its end');
  if (walk.isFull) facts.problems.add(`the presentation has more than ${MAX_RECORDS} records`);

  const texts: SlideRecord[] = [];
  let textBytes = 0;
  for (const record of walk.found.sort((a, b) => a.start - b.start)) {
    const { type, options, body } = record;
    const name = `${storage.path}object-${facts.embedded.length + 1}`;
    if (type === RECORD.object && options >> 4 !== 0) {
      facts.embedded.push({ name, read: (maxBytes) => inflateBounded(body.subarray(PACKED_PREFIX_BYTES), maxBytes) });
    } else if (type === RECORD.object || (!LEAVES.has(type) && body.toString('latin1', 0, 2) === 'PK'))
      facts.embed(name, body);
    else {
      textBytes += body.length;
      if (textBytes <= presentation.length * MAX_TEXT_FACTOR) texts.push(record);
      else facts.problems.add('the presentation is corrupt: its records overlap');
    }
  }
  facts.textSources.push(() => texts.map(textOf).join('\n'));
}
