import type { Content } from '../content.js';
import { gap, type Part, partsOf, strayData, type UnpackBudget } from './part.js';
import { unpackWithSevenZip } from './seven-zip.js';
import { DEFLATED, parseZip, readZipEntry, STORED, type ZipEntry } from './zip.js';
import {
  CENTRAL_HEADER,
  CENTRAL_HEADER_BYTES,
  DESCRIPTOR_FLAG,
  END_RECORD,
  END_RECORD_BYTES,
  LOCAL_HEADER,
  LOCAL_HEADER_BYTES,
} from './zip-records.js';

const MAX_OVERLAPPING_ENTRY_BYTES = 1024 * 1024;
/** What a zip file can list without zip64. */
const MAX_ENTRIES_A_BATCH = 0xfffe;
const OUTSIDE_MEMBERS = '(data outside the members)';

/** A plain zip file of `entries`, named by their index, so that 7-Zip reads exactly the bytes that were listed here. */
function repack(entries: readonly ZipEntry[]): Buffer {
  const body: Buffer[] = [];
  const directory: Buffer[] = [];
  let offset = 0;
  for (const [index, entry] of entries.entries()) {
    const name = Buffer.from(String(index));
    const local = Buffer.alloc(LOCAL_HEADER_BYTES);
    local.writeUInt32LE(LOCAL_HEADER);
    local.writeUInt16LE(entry.flags & ~DESCRIPTOR_FLAG, 6);
    local.writeUInt16LE(entry.method, 8);
    local.writeUInt32LE(entry.crc >>> 0, 14);
    local.writeUInt32LE(entry.data.length, 18);
    local.writeUInt32LE(entry.size, 22);
    local.writeUInt16LE(name.length, 26);
    const central = Buffer.alloc(CENTRAL_HEADER_BYTES);
    central.writeUInt32LE(CENTRAL_HEADER);
    local.copy(central, 6, 4);
    central.writeUInt32LE(offset, 42);
    body.push(local, name, entry.data);
    directory.push(central, name);
    offset += local.length + name.length + entry.data.length;
  }
  const listing = Buffer.concat(directory);
  const end = Buffer.alloc(END_RECORD_BYTES);
  end.writeUInt32LE(END_RECORD);
  end.writeUInt16LE(entries.length, 8);
  end.writeUInt16LE(entries.length, 10);
  end.writeUInt32LE(listing.length, 12);
  end.writeUInt32LE(offset, 16);
  return Buffer.concat([...body, listing, end]);
}

async function* withOtherMethods(entries: readonly ZipEntry[], budget: UnpackBudget): AsyncGenerator<Part> {
  for (let first = 0; first < entries.length; first += MAX_ENTRIES_A_BATCH) {
    const batch = entries.slice(first, first + MAX_ENTRIES_A_BATCH);
    for (const part of await unpackWithSevenZip(repack(batch), 'zip', budget)) {
      yield part.name === undefined ? part : { ...part, name: batch[Number(part.name)]?.name ?? part.name };
    }
  }
}

export async function* zipParts(content: Content, budget: UnpackBudget): AsyncGenerator<Part> {
  const { entries, problems, unclaimed } = content.parse(parseZip);
  for (const reason of problems) yield { kind: 'gap', reason };

  const others: ZipEntry[] = [];
  for (const entry of entries) {
    const { name, size, method } = entry;
    if (entry.overlaps && Math.max(size, entry.data.length) > MAX_OVERLAPPING_ENTRY_BYTES) continue;
    if (size > budget.maxChildBytes && !entry.isEncrypted) {
      yield gap('too-large', name);
    } else if (method !== STORED && method !== DEFLATED && !entry.isEncrypted && entry.data.length > 0) {
      others.push(entry);
    } else {
      const unpacked = readZipEntry(entry, budget.maxChildBytes);
      // Java loads "Name.class/" as a class, so only an empty entry is taken for a folder.
      const isFolder = name.endsWith('/') && unpacked.bytes.length === 0 && !unpacked.problem;
      if (!isFolder) yield* partsOf(name, unpacked);
      if (unpacked.slack) yield* strayData(OUTSIDE_MEMBERS, unpacked.slack);
    }
  }
  yield* withOtherMethods(others, budget);
  // A file in which nothing was found would only be handed back whole, again and again.
  for (const bytes of unclaimed) if (bytes.length < content.bytes.length) yield* strayData(OUTSIDE_MEMBERS, bytes);
}
