import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ANY_SIZE,
  ENTRIES_FILE,
  FILE_SIZE_BYTES,
  fingerprintOf,
  indexFile,
  RECORD_ALIGNMENT,
  RECORD_HEADER_BYTES,
} from './layout.js';

const MAX_ENTRIES_PER_TABLE = 100_000_000;
const MAX_ENTRIES_BYTES = 2 ** 32 * RECORD_ALIGNMENT;
const BUFFER_BYTES = 1024 * 1024;
/** Callers keep a key and its label below this. */
const RECORD_ROOM_BYTES = 32 * 1024;

class IndexBuilder {
  #words = new Uint32Array(1024);
  #count = 0;

  add(fingerprint: number, offset: number): void {
    if (this.#count === MAX_ENTRIES_PER_TABLE)
      throw new Error('One import takes at most 100 million entries of a kind');
    if (this.#count * 2 === this.#words.length) {
      const grown = new Uint32Array(this.#words.length * 2);
      grown.set(this.#words);
      this.#words = grown;
    }
    this.#words[this.#count * 2] = offset / RECORD_ALIGNMENT;
    this.#words[this.#count * 2 + 1] = fingerprint;
    this.#count++;
  }

  sorted(): BigUint64Array {
    return new BigUint64Array(this.#words.buffer, 0, this.#count).sort();
  }
}

/** Streams records to disk, and keeps eight bytes of each in memory. */
export class RecordWriter<Table extends string> {
  readonly #directory: string;
  readonly #file: number;
  readonly #buffer = Buffer.alloc(BUFFER_BYTES);
  readonly #indexes = new Map<Table, IndexBuilder>();
  #buffered = 0;
  #flushed = 0;

  constructor(directory: string) {
    this.#directory = directory;
    this.#file = openSync(join(directory, ENTRIES_FILE), 'w');
  }

  /** A record with a `size` fits only a file of that size. */
  add(table: Table, key: string, encoding: 'hex' | 'latin1', label: string, size = ANY_SIZE): void {
    if (this.#buffered > BUFFER_BYTES - RECORD_ROOM_BYTES) this.#flush();
    const buffer = this.#buffer;
    const start = this.#buffered;
    const keyStart = start + RECORD_HEADER_BYTES;
    const keyEnd = keyStart + buffer.write(key, keyStart, encoding);
    const labelBytes = label ? buffer.write(label, keyEnd) : 0;
    buffer.writeUInt16LE(keyEnd - keyStart, start);
    buffer.writeUInt16LE(labelBytes, start + 2);
    buffer.writeUIntLE(size, start + 4, FILE_SIZE_BYTES);
    this.#buffered = Math.ceil((keyEnd + labelBytes) / RECORD_ALIGNMENT) * RECORD_ALIGNMENT;

    if (!this.#indexes.has(table)) this.#indexes.set(table, new IndexBuilder());
    this.#indexes.get(table)?.add(fingerprintOf(buffer, keyStart, keyEnd), this.#flushed + start);
  }

  /** Returns the tables that have records. */
  finish(): Table[] {
    this.#flush();
    for (const [table, index] of this.#indexes) writeFileSync(join(this.#directory, indexFile(table)), index.sorted());
    return [...this.#indexes.keys()];
  }

  close(): void {
    closeSync(this.#file);
  }

  #flush(): void {
    writeFileSync(this.#file, this.#buffer.subarray(0, this.#buffered));
    this.#flushed += this.#buffered;
    this.#buffered = 0;
    this.#buffer.fill(0);
    if (this.#flushed > MAX_ENTRIES_BYTES - BUFFER_BYTES) throw new Error('One import takes at most 16 GB of entries');
  }
}
