import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Network, networkKey } from '../network/address.js';
import {
  ANY_SIZE,
  type Conditions,
  ENTRIES_FILE,
  FILE_SIZE_BYTES,
  FORMAT,
  fingerprintOf,
  indexFile,
  MANIFEST_FILE,
  type Manifest,
  RECORD_ALIGNMENT,
  RECORD_HEADER_BYTES,
  type TableName,
} from './layout.js';

const MAX_LABEL_LENGTH = 160;
const MAX_ENTRIES_PER_TABLE = 100_000_000;
const MAX_ENTRIES_BYTES = 2 ** 32 * RECORD_ALIGNMENT;
const BUFFER_BYTES = 1024 * 1024;
/** Above any record that the limits on keys and labels allow. */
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

/** Streams entries to disk, and keeps eight bytes of each in memory. */
export class FeedWriter {
  readonly #directory: string;
  readonly #file: number;
  readonly #buffer = Buffer.alloc(BUFFER_BYTES);
  readonly #indexes = new Map<TableName, IndexBuilder>();
  readonly #prefixes: Record<string, number[]> = { 4: [], 16: [] };
  #buffered = 0;
  #flushed = 0;

  constructor(directory: string) {
    this.#directory = directory;
    this.#file = openSync(join(directory, ENTRIES_FILE), 'w');
  }

  addHash(table: TableName, hex: string, label: string, size = ANY_SIZE, conditions?: Conditions): void {
    this.#add(table, hex, 'hex', label, size, conditions);
  }

  addText(table: TableName, key: string, label: string, conditions?: Conditions): void {
    this.#add(table, key, 'latin1', label, ANY_SIZE, conditions);
  }

  addNetwork(network: Network, label: string, conditions?: Conditions): void {
    const prefixes = this.#prefixes[network.address.length] as number[];
    if (!prefixes.includes(network.prefix)) prefixes.push(network.prefix);
    this.addText('network', networkKey(network).toString('latin1'), label, conditions);
  }

  finish(): void {
    this.#flush();
    for (const [table, index] of this.#indexes) writeFileSync(join(this.#directory, indexFile(table)), index.sorted());
    for (const prefixes of Object.values(this.#prefixes)) prefixes.sort((one, other) => other - one);
    const manifest: Manifest = { format: FORMAT, tables: [...this.#indexes.keys()], prefixes: this.#prefixes };
    writeFileSync(join(this.#directory, MANIFEST_FILE), JSON.stringify(manifest));
  }

  close(): void {
    closeSync(this.#file);
  }

  #add(
    table: TableName,
    key: string,
    encoding: BufferEncoding,
    label: string,
    size: number,
    conditions?: Conditions,
  ): void {
    if (this.#buffered > BUFFER_BYTES - RECORD_ROOM_BYTES) this.#flush();
    const buffer = this.#buffer;
    const start = this.#buffered;
    const keyStart = start + RECORD_HEADER_BYTES;
    const keyEnd = keyStart + buffer.write(key, keyStart, encoding);
    const tail = label.slice(0, MAX_LABEL_LENGTH) + (conditions ? `\0${JSON.stringify(conditions)}` : '');
    const labelBytes = tail ? buffer.write(tail, keyEnd) : 0;
    buffer.writeUInt16LE(keyEnd - keyStart, start);
    buffer.writeUInt16LE(labelBytes, start + 2);
    buffer.writeUIntLE(size, start + 4, FILE_SIZE_BYTES);
    this.#buffered = Math.ceil((keyEnd + labelBytes) / RECORD_ALIGNMENT) * RECORD_ALIGNMENT;

    if (!this.#indexes.has(table)) this.#indexes.set(table, new IndexBuilder());
    this.#indexes.get(table)?.add(fingerprintOf(buffer, keyStart, keyEnd), this.#flushed + start);
  }

  #flush(): void {
    writeFileSync(this.#file, this.#buffer.subarray(0, this.#buffered));
    this.#flushed += this.#buffered;
    this.#buffered = 0;
    this.#buffer.fill(0);
    if (this.#flushed > MAX_ENTRIES_BYTES - BUFFER_BYTES) throw new Error('One import takes at most 16 GB of entries');
  }
}
