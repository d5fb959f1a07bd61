// A VBA project is a storage with a compressed `dir` stream that lists its modules. A module's stream holds compiled
// code, and from a stated offset its compressed source.
import type { UnpackFailure } from '../inflate.js';
import { ByteCursor } from '../ole/byte-cursor.js';
import type { OleStorage, OleStream } from '../ole/compound-file.js';
import type { OfficeFacts } from './office-document.js';

const SIGNATURE = 1;
const CHUNK_BYTES = 4096;
/** What the macros of one document may unpack to. */
const MAX_SOURCE_BYTES = 64 * 1024 * 1024;
const RECORD = { version: 0x09, streamName: 0x1a, wideStreamName: 0x32, sourceOffset: 0x31 };
/** Compressed source starts with a signature, a chunk header, a byte of flags and these eight literals. */
const SOURCE_START = Buffer.from('\0Attribut', 'latin1');
const PROCEDURE = /\b(?:Sub|Function|Property)\s/i;
/** Excel 5 and 95 keep no source, and have the compiled project where the list of modules now is. */
const COMPILED_PROJECT = 'cc61';
/** Opens the table of a module's compiled lines, whose count follows. */
const LINE_TABLE = Buffer.from('feca0100', 'hex');

function isEmptyOfCode(compiled: Buffer): boolean {
  const at = compiled.indexOf(LINE_TABLE);
  if (at < 0 || at !== compiled.lastIndexOf(LINE_TABLE)) return false;
  return new ByteCursor(compiled, at + LINE_TABLE.length).uint16() === 0;
}

function decompressChunk(packed: Buffer): Buffer | undefined {
  const output = Buffer.allocUnsafe(CHUNK_BYTES);
  let length = 0;
  for (let at = 0; at < packed.length; ) {
    const flags = packed[at++] as number;
    for (let bit = 0; bit < 8 && at < packed.length && length < CHUNK_BYTES; bit++) {
      if ((flags & (1 << bit)) === 0) {
        output[length++] = packed[at++] as number;
        continue;
      }
      const token = (packed[at++] as number) | ((packed[at++] ?? 0) << 8);
      // The further into the chunk, the more of a token's bits go to the distance.
      const lengthBits = 16 - Math.max(4, 32 - Math.clz32(Math.max(0, length - 1)));
      const distance = (token >> lengthBits) + 1;
      if (distance > length) return undefined;
      const end = Math.min(CHUNK_BYTES, length + (token & ((1 << lengthBits) - 1)) + 3);
      for (; length < end; length++) output[length] = output[length - distance] as number;
    }
  }
  return output.subarray(0, length);
}

export function decompressVba(container: Buffer, maxBytes: number): Buffer | UnpackFailure {
  if (container[0] !== SIGNATURE) return 'corrupt';
  const cursor = new ByteCursor(container, 1);
  const chunks: Buffer[] = [];
  while (cursor.remaining > 2) {
    const header = cursor.uint16();
    if (header === 0) break;
    const packed = cursor.take((header & 0x0fff) + 1);
    const chunk = header & 0x8000 ? decompressChunk(packed) : packed;
    if (!chunk) return 'corrupt';
    if (chunks.push(chunk) * CHUNK_BYTES > maxBytes) return 'too-large';
  }
  return Buffer.concat(chunks);
}

/** Where each module's source starts, by the stream. */
function readSourceOffsets(directory: Buffer, storage: OleStorage): Map<OleStream, number> {
  const offsets = new Map<OleStream, number>();
  const cursor = new ByteCursor(directory);
  let stream: OleStream | undefined;
  while (cursor.remaining >= 6) {
    const id = cursor.uint16();
    // The version record understates its size by two bytes.
    const body = cursor.take(cursor.uint32() + (id === RECORD.version ? 2 : 0));
    if (id === RECORD.streamName) stream = storage.streams.get(body.toString('latin1').toLowerCase());
    if (id === RECORD.wideStreamName) stream ??= storage.streams.get(body.toString('utf16le').toLowerCase());
    if (id === RECORD.sourceOffset && stream) offsets.set(stream, new ByteCursor(body).uint32());
  }
  return offsets;
}

export function isVbaStorage({ path, streams }: OleStorage): boolean {
  return streams.has('_vba_project') || streams.has('dir') || /(?:^|\/)vba\/$/i.test(path);
}

/** Reads the projects of one document, within one budget. */
export class VbaReader {
  #bytesLeft = MAX_SOURCE_BYTES;

  constructor(readonly facts: OfficeFacts) {}

  #decompress(container: Buffer): Buffer | UnpackFailure {
    const result = decompressVba(container, this.#bytesLeft);
    if (result === 'too-large') this.#bytesLeft = 0;
    // A failure may have unpacked much before it failed.
    else this.#bytesLeft -= result === 'corrupt' ? container.length * CHUNK_BYTES : result.length;
    return result;
  }

  /** Returns the streams that it understood. */
  read(storage: OleStorage): Set<OleStream> {
    const { facts } = this;
    const directory = this.#decompress(storage.streams.get('dir')?.read() ?? Buffer.alloc(0));
    const offsets = typeof directory === 'string' ? undefined : readSourceOffsets(directory, storage);
    const understood = new Set<OleStream>();
    let hasProcedure = false;
    let hasCompiledCode = !offsets?.size;
    for (const [key, stream] of storage.streams) {
      const isIndex = key === 'dir' || key === '_vba_project' || key.startsWith('__srp_');
      if (isIndex) understood.add(stream);
      hasCompiledCode ||= !isIndex && !isEmptyOfCode(stream.read());
      // Office forgives damage to the list of modules, so source is also looked for where that does not point.
      const listed = offsets?.get(stream);
      const found = isIndex ? -1 : stream.read().lastIndexOf(SOURCE_START) - 3;
      const offset = listed !== undefined && (stream.read()[listed] === SIGNATURE || found < 0) ? listed : found;
      if (offset < 0) continue;
      const source = this.#decompress(stream.read().subarray(offset));
      if (typeof source === 'string') {
        facts.problems.add(`a VBA module could not be unpacked (${source})`);
        continue;
      }
      understood.add(stream);
      const module = { name: stream.name, source: source.toString('latin1') };
      facts.modules.push(module);
      hasProcedure ||= PROCEDURE.test(module.source);
    }
    if (hasProcedure || !hasCompiledCode) return understood;
    const list = storage.streams.get('dir')?.read();
    const isDormant = list?.toString('hex', 0, 2) === COMPILED_PROJECT && !/auto_|shell/i.test(list.toString('latin1'));
    if (!offsets && list && !isDormant) facts.problems.add('the list of VBA modules could not be unpacked');
    // The compiled project keeps a table of every name that its code uses, or once used.
    const names = storage.streams.get('_vba_project')?.read().toString('latin1') ?? '';
    if (/auto_?open|(?:document|workbook)_open/i.test(names) && /Shell|CreateObject|URLDownload/i.test(names)) {
      facts.traits.add('compiled-only-macros');
    }
    return understood;
  }
}
