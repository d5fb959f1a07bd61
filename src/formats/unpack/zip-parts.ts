import { gap, type Part, partsOf, strayData, type UnpackBudget } from '../archive/part.js';
import { unpackWithSevenZip } from '../archive/seven-zip.js';
import { type ArchiveBudget, countLocked, isLocked } from '../archive/unlock.js';
import { DEFLATED, parseZip, readZipEntry, STORED, type ZipEntry } from '../archive/zip.js';
import {
  CENTRAL_HEADER,
  CENTRAL_HEADER_BYTES,
  DESCRIPTOR_FLAG,
  END_RECORD,
  END_RECORD_BYTES,
  LOCAL_HEADER,
  LOCAL_HEADER_BYTES,
} from '../archive/zip-records.js';
import type { Content } from '../content.js';

const MAX_OVERLAPPING_ENTRY_BYTES = 1024 * 1024;
/** What a zip file can list without zip64. */
const MAX_ENTRIES_A_BATCH = 0xfffe;
const MAX_PASSWORDS = 4;
const DESCRIPTOR_MAGIC = Buffer.from('PK\x07\x08', 'latin1');
const OUTSIDE_MEMBERS = '(data outside the members)';

/** A plain zip file of `entries`, named by their index, so that 7-Zip reads exactly the bytes that were listed here. */
function repack(entries: readonly ZipEntry[]): Buffer {
  const body: Buffer[] = [];
  const directory: Buffer[] = [];
  let offset = 0;
  for (const [index, entry] of entries.entries()) {
    const name = Buffer.from(String(index));
    const extra = entry.aesField ?? Buffer.alloc(0);
    const local = Buffer.alloc(LOCAL_HEADER_BYTES);
    local.writeUInt32LE(LOCAL_HEADER);
    // With this flag, ZipCrypto checks a password against the time.
    local.writeUInt16LE(entry.isEncrypted ? entry.flags : entry.flags & ~DESCRIPTOR_FLAG, 6);
    local.writeUInt16LE(entry.method, 8);
    local.writeUInt16LE(entry.time, 10);
    local.writeUInt32LE(entry.crc >>> 0, 14);
    local.writeUInt32LE(entry.data.length, 18);
    local.writeUInt32LE(entry.size, 22);
    local.writeUInt16LE(name.length, 26);
    local.writeUInt16LE(extra.length, 28);
    const central = Buffer.alloc(CENTRAL_HEADER_BYTES);
    central.writeUInt32LE(CENTRAL_HEADER);
    local.copy(central, 6, 4);
    central.writeUInt32LE(offset, 42);
    const descriptor = local.readUInt16LE(6) & DESCRIPTOR_FLAG ? [DESCRIPTOR_MAGIC, local.subarray(14, 26)] : [];
    const record = [local, name, extra, entry.data, ...descriptor];
    body.push(...record);
    directory.push(central, name, extra);
    for (const piece of record) offset += piece.length;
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

async function* withSevenZip(
  entries: readonly ZipEntry[],
  budget: UnpackBudget,
  password?: string,
): AsyncGenerator<Part> {
  for (let first = 0; first < entries.length; first += MAX_ENTRIES_A_BATCH) {
    const batch = entries.slice(first, first + MAX_ENTRIES_A_BATCH);
    for (const part of await unpackWithSevenZip(repack(batch), 'zip', budget, password)) {
      yield part.name === undefined ? part : { ...part, name: batch[Number(part.name)]?.name ?? part.name };
    }
  }
}

/** Each entry may have a password of its own. One is sought for the smallest, and then tried on them all. */
async function* withPasswords(entries: readonly ZipEntry[], budget: ArchiveBudget): AsyncGenerator<Part> {
  let locked = entries.toSorted((a, b) => (a.size || Infinity) - (b.size || Infinity) || 0);
  for (let round = 0; round < MAX_PASSWORDS && locked.length > 0; round++) {
    const probe = repack(locked.slice(0, 1));
    const password = await budget.keyring?.find('quick', async (guess) => {
      return countLocked(await unpackWithSevenZip(probe, 'zip', budget, guess)) === 0 && !budget.timeIsUp;
    });
    if (password === undefined) break;
    const refused = new Set<string | undefined>();
    for await (const part of withSevenZip(locked, budget, password)) {
      if (isLocked(part) && part.name !== undefined) refused.add(part.name);
      else if (!refused.has(part.name)) yield part;
    }
    locked = locked.filter(({ name }) => refused.has(name));
  }
  for (const { name } of locked) yield gap('encrypted', name);
}

export async function* zipParts(content: Content, budget: ArchiveBudget): AsyncGenerator<Part> {
  const { entries, problems, unclaimed } = content.parse(parseZip);
  for (const reason of problems) yield { kind: 'gap', reason };

  const others: ZipEntry[] = [];
  const encrypted: ZipEntry[] = [];
  for (const entry of entries) {
    const { name, size, method } = entry;
    if (entry.overlaps && Math.max(size, entry.data.length) > MAX_OVERLAPPING_ENTRY_BYTES) continue;
    if (size > budget.maxChildBytes) {
      yield gap(entry.isEncrypted ? 'encrypted' : 'too-large', name);
    } else if (entry.isEncrypted) {
      encrypted.push(entry);
    } else if (method !== STORED && method !== DEFLATED && entry.data.length > 0) {
      others.push(entry);
    } else {
      const unpacked = readZipEntry(entry, budget.maxChildBytes);
      // Java loads "Name.class/" as a class, so only an empty entry is taken for a folder.
      const isFolder = name.endsWith('/') && unpacked.bytes.length === 0 && !unpacked.problem;
      if (!isFolder) yield* partsOf(name, unpacked);
      if (unpacked.slack) yield* strayData(OUTSIDE_MEMBERS, unpacked.slack);
    }
  }
  yield* withSevenZip(others, budget);
  yield* withPasswords(encrypted, budget);
  // A file in which nothing was found would only be handed back whole, again and again.
  for (const bytes of unclaimed) if (bytes.length < content.bytes.length) yield* strayData(OUTSIDE_MEMBERS, bytes);
}
