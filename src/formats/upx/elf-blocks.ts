// UPX packs an ELF file as blocks, each with a header: both sizes, a method and a filter. First come the file's headers
// and its loaded segments; then UPX's loader; then whatever lay between and after the segments.
import { inflateLzma } from './lzma.js';
import { inflateNrv, NRV_VARIANTS } from './nrv.js';

const HEADER_BYTES = 12;
const LZMA = 14;
/** From this method on, each NRV variant has three: by the size of its words. */
const FIRST_NRV = 2;
const NRV_WORD_BITS = [32, 8, 16];
const FILTER = { x86Calls: 0x46, x86Branches: 0x49, arm: 0x50, arm64: 0x52 };
/** How far in the first block may lie, and how large it and the loader may be. */
const MAX_FIRST_OFFSET = 4096;
const MAX_HEADERS_BYTES = 65_536;
const MAX_LOADER_BYTES = 65_536;
/** Setting up a decoder costs about as much as unpacking this much. */
const BLOCK_COST_BYTES = 4096;
const LOADED_SEGMENT = 1;

type Range = readonly [start: number, end: number];

/** Branch targets were made absolute, so that calls of one function look alike. On x86 a byte marks those changed. */
function undoFilter(code: Buffer, filter: number, mark: number): void {
  if (filter === FILTER.x86Calls || filter === FILTER.x86Branches) {
    for (let at = 0, afterBranch = 0; at + 5 < code.length; at++) {
      const opcode = code[at] as number;
      const isConditional =
        filter === FILTER.x86Branches && at !== afterBranch && code[at - 1] === 0x0f && opcode >> 4 === 8;
      if ((opcode >> 1 !== 0xe8 >> 1 && !isConditional) || code[at + 1] !== mark) continue;
      code.writeInt32LE(code.readUIntBE(at + 2, 3) - at - 1, at + 1);
      at += 4;
      afterBranch = at + 1;
    }
  } else if (filter === FILTER.arm || filter === FILTER.arm64) {
    const target = filter === FILTER.arm ? 0xff_ffff : 0x3ff_ffff;
    for (let at = 0; at + 4 < code.length; at += 4) {
      const word = code.readInt32LE(at);
      const isBranch = filter === FILTER.arm ? ((word >> 24) & 0x0f) === 0x0b : ((word >> 26) & 0x1f) === 5;
      if (isBranch) code.writeInt32LE((word & ~target) | ((word - at / 4) & target), at);
    }
  }
}

class Blocks {
  at = 0;

  constructor(
    readonly bytes: Buffer,
    public bytesLeft: number,
  ) {}

  /** In the file's byte order. */
  number(source: Buffer, at: number, size: number): number {
    if (at + size > source.length) return 0;
    if (size === 8) return Number(this.bytes[5] === 2 ? source.readBigUInt64BE(at) : source.readBigUInt64LE(at));
    return this.bytes[5] === 2 ? source.readUIntBE(at, size) : source.readUIntLE(at, size);
  }

  /** Unpacks the block at `at` and steps over it, if there is one of at most `maxBytes`. */
  next(maxBytes: number): Buffer | undefined {
    const { bytes, at } = this;
    const [size, packedSize] = [this.number(bytes, at, 4), this.number(bytes, at + 4, 4)];
    const end = at + HEADER_BYTES + packedSize;
    if (packedSize === 0 || packedSize > size || size > Math.min(maxBytes, this.bytesLeft) || end > bytes.length)
      return undefined;
    const [method = 0, filter = 0, mark = 0] = bytes.subarray(at + 8, at + HEADER_BYTES);
    const packed = bytes.subarray(at + HEADER_BYTES, end);
    const variant = NRV_VARIANTS[Math.floor((method - FIRST_NRV) / 3)];
    if (packedSize < size && method !== LZMA && !variant) return undefined;
    this.bytesLeft -= size + BLOCK_COST_BYTES + (method === LZMA ? 2 ** Math.min(12, (packed[0] ?? 0) >> 3) * 64 : 0);
    let block: Buffer | undefined = packed;
    if (packedSize < size)
      block = variant
        ? inflateNrv(packed, variant, size, NRV_WORD_BITS[(method - FIRST_NRV) % 3])
        : inflateLzma(packed, size);
    if (block?.length !== size) return undefined;
    if (packedSize < size) undoFilter(block, filter, mark);
    this.at = end;
    return block;
  }

  /** The first block that `accepts`, at most `reach` bytes on. */
  find(reach: number, maxBytes: number, accepts: (block: Buffer) => boolean): Buffer | undefined {
    for (let at = this.at, end = at + reach; at < end; at++) {
      this.at = at;
      const block = this.next(maxBytes);
      if (block && accepts(block)) return block;
    }
    return undefined;
  }
}

function loadedRanges(headers: Buffer, blocks: Blocks): Range[] {
  const word = headers[4] === 2 ? 8 : 4;
  const read = (at: number, size: number): number => blocks.number(headers, at, size);
  const [table, entryBytes] = [read(24 + word, word), word === 8 ? 56 : 32];
  return Array.from({ length: read(32 + 3 * word, 2) }, (_, index) => table + index * entryBytes)
    .filter((entry) => read(entry, 4) === LOADED_SEGMENT)
    .map((entry) => [read(entry + word, word), read(entry + word, word) + read(entry + 4 * word, word)]);
}

/**
 * The program as it was before packing, found by its layout and not by UPX's marks. Undefined unless every loaded
 * segment unpacks. The rest is not needed to run it, so it is left out where it is damaged.
 */
export function unpackElf(bytes: Buffer, maxBytes: number): Buffer | undefined {
  const blocks = new Blocks(bytes, maxBytes);
  const headers = blocks.find(MAX_FIRST_OFFSET, MAX_HEADERS_BYTES, (block) => block.indexOf('\x7fELF') === 0);
  if (!headers) return undefined;
  const segments = loadedRanges(headers, blocks);
  if (segments.length === 0 || segments.some(([, end]) => end > maxBytes)) return undefined;
  const pieces: [offset: number, bytes: Buffer][] = [[0, headers]];
  const fill = (start: number, end: number): boolean => {
    for (let at = start; at < end; ) {
      const block = blocks.next(end - at);
      if (!block) return false;
      pieces.push([at, block]);
      at += block.length;
    }
    return true;
  };
  if (!segments.every(([start, end]) => fill(start === 0 ? headers.length : start, end))) return undefined;

  const gaps = segments
    .map(([, end], index): Range => [end, segments[index + 1]?.[0] ?? maxBytes])
    .filter(([start, end]) => start < end);
  const [start = 0, end = 0] = gaps[0] ?? [];
  const first = blocks.find(
    MAX_LOADER_BYTES,
    end - start,
    (block) => gaps.length === 1 || block.length === end - start,
  );
  if (first) {
    pieces.push([start, first]);
    gaps.every(([from, to]) => fill(from === start ? start + first.length : from, to));
  }
  const file = Buffer.alloc(pieces.reduce((size, [offset, piece]) => Math.max(size, offset + piece.length), 0));
  for (const [offset, piece] of pieces) piece.copy(file, offset);
  return file;
}
