// A compound file is a small file system: a 512-byte header, then sectors chained by an allocation table. A directory
// of 128-byte entries names storages (folders) and streams. Streams under 4 KB live in 64-byte sectors inside the
// root entry's own stream, chained by a second table.

export interface OleStream {
  readonly name: string;
  readonly size: number;
  read(): Buffer;
}

export interface OleStorage {
  /** Empty for the root; otherwise it ends in a slash. */
  readonly path: string;
  /** By name in lower case, since Windows ignores the case. */
  readonly streams: Map<string, OleStream>;
}

export interface CompoundFile {
  readonly storages: readonly OleStorage[];
  /** What could not be read. Reading a stream may add to it. */
  readonly problems: Set<string>;
}

export const OLE_SIGNATURE = Buffer.from('d0cf11e0a1b11ae1', 'hex');
const HEADER_BYTES = 512;
const HEADER_TABLE_SECTORS = 109;
const ENTRY_BYTES = 128;
const MINI_SECTOR_BYTES = 64;
const MINI_STREAM_LIMIT_BYTES = 4096;
const MAX_ENTRIES = 200_000;
const MAX_PATH_LENGTH = 512;
/** Streams that share sectors could make reading quadratic. Real ones add up to less than the file. */
const MAX_READ_FACTOR = 4;
const STORAGE = 1;
const STREAM = 2;
const END_OF_CHAIN = 0xfffffffe;
const NO_SECTOR = 0xffffffff;

const wordAt = (bytes: Buffer, at: number): number => (at + 4 <= bytes.length ? bytes.readUInt32LE(at) : NO_SECTOR);

/** Sectors of one size, and the table that says which follows which. */
class Sectors {
  constructor(
    readonly data: Buffer,
    readonly sectorBytes: number,
    readonly table: Buffer,
  ) {}

  /** Stops early where the chain leaves the file. A chain that lies in one piece is not copied. */
  read(first: number, size = Number.POSITIVE_INFINITY): Buffer {
    const { data, sectorBytes } = this;
    const runs: Buffer[] = [];
    // Without a size to stop at, a chain that loops is cut when it has been as long as the file.
    let left = Math.min(size, data.length);
    for (let sector = first; left > 0 && sector * sectorBytes < data.length; ) {
      const start = sector * sectorBytes;
      let length = 0;
      do {
        length += sectorBytes;
        sector = wordAt(this.table, sector * 4);
      } while (length < left && sector * sectorBytes === start + length);
      runs.push(data.subarray(start, start + Math.min(length, left)));
      left -= length;
    }
    return runs.length === 1 ? (runs[0] as Buffer) : Buffer.concat(runs);
  }
}

function readSectors(bytes: Buffer): Sectors {
  const sectorBytes = bytes.readUInt16LE(30) === 12 ? 4096 : 512;
  const data = bytes.subarray(sectorBytes);
  const sectorAt = (number: number): Buffer => data.subarray(number * sectorBytes, (number + 1) * sectorBytes);
  const needed = Math.ceil((data.length / sectorBytes) * (4 / sectorBytes));
  const numbers = Array.from({ length: HEADER_TABLE_SECTORS }, (_, index) => wordAt(bytes, 76 + index * 4));
  for (let list = sectorAt(wordAt(bytes, 68)); numbers.length < needed && list.length === sectorBytes; ) {
    for (let at = 0; at < sectorBytes - 4; at += 4) numbers.push(wordAt(list, at));
    list = sectorAt(wordAt(list, sectorBytes - 4));
  }
  const table = Buffer.alloc(needed * sectorBytes, 0xff);
  for (const [index, number] of numbers.slice(0, needed).entries()) sectorAt(number).copy(table, index * sectorBytes);
  return new Sectors(data, sectorBytes, table);
}

/** Where the sectors in use end. Some writers pad the table with ends of chains, so one of those alone is no proof. */
export function compoundFileEnd(bytes: Buffer): number {
  if (bytes.length < HEADER_BYTES) return bytes.length;
  const sectors = readSectors(bytes);
  const { data, table, sectorBytes } = sectors;
  const sectorCount = Math.ceil(data.length / sectorBytes);
  // The small streams may all fit in one sector, to which only the root entry points.
  const miniStream = wordAt(sectors.read(wordAt(bytes, 48), ENTRY_BYTES), 116);
  let last = wordAt(table, miniStream * 4) === END_OF_CHAIN ? miniStream : -1;
  for (let sector = 0; sector < sectorCount; sector++) {
    const next = wordAt(table, sector * 4);
    if (next < END_OF_CHAIN) last = Math.max(last, sector, next < sectorCount ? next : 0);
  }
  return Math.min(bytes.length, (last + 2) * sectorBytes);
}

function nameOf(entry: Buffer): string {
  return entry.toString('utf16le', 0, Math.min(64, entry.readUInt16LE(64))).split('\0', 1)[0] as string;
}

/** Lists every stream, also one that no storage links to. It never throws. */
export function readCompoundFile(bytes: Buffer): CompoundFile {
  const problems = new Set<string>();
  const sectors = bytes.length >= HEADER_BYTES ? readSectors(bytes) : undefined;
  const directory = sectors?.read(wordAt(bytes, 48), (MAX_ENTRIES + 1) * ENTRY_BYTES);
  if (!sectors || !directory || directory.length < ENTRY_BYTES) {
    return { storages: [], problems: problems.add('the compound file is corrupt: it has no directory') };
  }
  const entryCount = Math.floor(directory.length / ENTRY_BYTES);
  if (entryCount > MAX_ENTRIES) problems.add(`the compound file has more than ${MAX_ENTRIES} entries`);
  const entryAt = (id: number): Buffer => directory.subarray(id * ENTRY_BYTES, (id + 1) * ENTRY_BYTES);
  const root = entryAt(0);
  const miniSectors = new Sectors(sectors.read(wordAt(root, 116)), MINI_SECTOR_BYTES, sectors.read(wordAt(bytes, 60)));

  let bytesLeft = bytes.length * MAX_READ_FACTOR;
  const addStream = (storage: OleStorage, id: number, isLinked: boolean): void => {
    const entry = entryAt(id);
    const name = nameOf(entry);
    const size = wordAt(entry, 120);
    let content: Buffer | undefined;
    const load = (): Buffer => {
      const source = size < MINI_STREAM_LIMIT_BYTES ? miniSectors : sectors;
      const found = source.read(wordAt(entry, 116), bytesLeft > 0 ? size : 0);
      bytesLeft -= found.length;
      if (found.length < size && isLinked) problems.add('the compound file is corrupt: a stream is cut short');
      return found;
    };
    const key = name.toLowerCase();
    storage.streams.set(storage.streams.has(key) ? `${key}#${id}` : key, {
      name,
      size,
      read: () => (content ??= load()),
    });
  };

  const storages: OleStorage[] = [{ path: '', streams: new Map() }];
  const seen = new Set([0]);
  const pending: [id: number, parent: OleStorage][] = [[wordAt(root, 76), storages[0] as OleStorage]];
  for (const [id, parent] of pending) {
    if (id >= entryCount && id !== NO_SECTOR) problems.add('the compound file is corrupt: an entry is missing');
    if (id >= entryCount || seen.has(id)) continue;
    seen.add(id);
    const entry = entryAt(id);
    pending.push([wordAt(entry, 68), parent], [wordAt(entry, 72), parent]);
    if (entry[66] === STREAM) addStream(parent, id, true);
    if (entry[66] !== STORAGE) continue;
    const storage = { path: `${parent.path}${nameOf(entry)}/`.slice(-MAX_PATH_LENGTH), streams: new Map() };
    storages.push(storage);
    pending.push([wordAt(entry, 76), storage]);
  }

  const unlinked: OleStorage = { path: 'unlinked/', streams: new Map() };
  for (let id = 1; id < entryCount; id++) {
    if (!seen.has(id) && directory[id * ENTRY_BYTES + 66] === STREAM) addStream(unlinked, id, false);
  }
  return { storages: [...storages, unlinked], problems };
}
