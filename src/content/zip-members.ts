// Reads a zip for an import. Advisories come as hundreds of thousands of small members, for which a stream and its
// trips to the thread pool cost many times the work itself, so those are read in place.
import { closeSync, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { inflateRawSync } from 'node:zlib';
import yauzl from 'yauzl';

const STORED = 0;
const DEFLATED = 8;

class InPlaceReader extends yauzl.RandomAccessReader {
  readonly #path: string;
  readonly #descriptor: number;

  constructor(path: string, descriptor: number) {
    super();
    this.#path = path;
    this.#descriptor = descriptor;
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return createReadStream(this.#path, { start, end: end - 1 });
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    callback: (error: Error | null, count?: number) => void,
  ): void {
    try {
      setImmediate(callback, null, readSync(this.#descriptor, buffer, offset, length, position));
    } catch (error) {
      setImmediate(callback, error as Error);
    }
  }
}

async function readWhole(zip: yauzl.ZipFile, entry: yauzl.Entry, descriptor: number): Promise<Buffer> {
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const packed = Buffer.alloc(entry.compressedSize);
  readSync(descriptor, packed, 0, packed.length, fileDataStart);
  const maxOutputLength = entry.uncompressedSize + 1;
  const content = entry.compressionMethod === STORED ? packed : inflateRawSync(packed, { maxOutputLength });
  if (content.length !== entry.uncompressedSize) throw new Error(`${entry.fileName} is not of its declared size`);
  return content;
}

/** Hands `save` each file: whole when it has at most `smallBytes`, else as a stream. */
export async function readZip(
  path: string,
  smallBytes: number,
  save: (member: string, content: Readable | Buffer) => Promise<void>,
): Promise<void> {
  const descriptor = openSync(path, 'r');
  try {
    const reader = new InPlaceReader(path, descriptor);
    const zip = await yauzl.fromRandomAccessReaderPromise(reader, fstatSync(descriptor).size, { lazyEntries: true });
    const openEntry = promisify<yauzl.Entry, Readable>(zip.openReadStream.bind(zip));
    const take = async (entry: yauzl.Entry): Promise<void> => {
      const isPlain = !entry.isEncrypted() && [STORED, DEFLATED].includes(entry.compressionMethod);
      const isSmall = isPlain && Math.max(entry.compressedSize, entry.uncompressedSize) <= smallBytes;
      if (!entry.fileName.endsWith('/')) {
        await save(entry.fileName, await (isSmall ? readWhole(zip, entry, descriptor) : openEntry(entry)));
      }
      zip.readEntry();
    };
    await new Promise<void>((resolve, reject) => {
      zip.on('entry', (entry: yauzl.Entry) => void take(entry).catch(reject));
      zip.on('end', resolve).on('error', reject).readEntry();
    });
  } finally {
    closeSync(descriptor);
  }
}
