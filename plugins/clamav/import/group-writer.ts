// Sends each signature of a group to the tables of its kind.
import { mkdirSync } from 'node:fs';
import { type ClamavKind, RecordWriter } from '#detection';
import { parseHashSignature } from '../hash-signature.js';
import { digestOfLine } from '../ignore-list.js';
import { parseMetadataSignature } from '../metadata/signature.js';
import type { GroupManifest, HashKind, TableName } from '../store/layout.js';

const MAX_NAME_LENGTH = 1000;
const MAX_METADATA_SIGNATURES = 100_000;

export class GroupWriter {
  readonly #records: RecordWriter<TableName>;
  readonly #metadataSignatures: string[] = [];
  #signatures = 0;

  constructor(directory: string) {
    mkdirSync(directory);
    this.#records = new RecordWriter(directory);
  }

  /** Undefined when it is taken, and otherwise the reason to skip it. */
  add(kind: ClamavKind, line: string): string | undefined {
    const reason = this.#add(kind, line);
    if (reason === undefined) this.#signatures++;
    return reason;
  }

  finish(): GroupManifest {
    const tables = this.#records.finish();
    return { signatures: this.#signatures, tables, hasBody: false, metadataSignatures: this.#metadataSignatures };
  }

  close(): void {
    this.#records.close();
  }

  #add(kind: ClamavKind, line: string): string | undefined {
    if (kind === 'hdb' || kind === 'mdb' || kind === 'imp' || kind === 'fp') return this.#addHash(kind, line);
    const reason = kind === 'cdb' ? this.#addMetadata(line) : kind;
    if (reason === undefined) {
      const name = line.slice(0, Math.min(line.indexOf(':'), MAX_NAME_LENGTH));
      this.#records.add('line', name, 'latin1', digestOfLine(line));
    }
    return reason;
  }

  #addHash(kind: HashKind, line: string): string | undefined {
    const signature = parseHashSignature(kind, line);
    if (typeof signature === 'string') return signature;
    this.#records.add(`${kind}-${signature.algorithm}`, signature.hex, 'hex', signature.label, signature.size);
    return undefined;
  }

  #addMetadata(line: string): string | undefined {
    const signature = parseMetadataSignature(line);
    if (typeof signature === 'string') return signature;
    if (this.#metadataSignatures.push(line) > MAX_METADATA_SIGNATURES) {
      throw new Error(`A database has at most ${MAX_METADATA_SIGNATURES} .cdb signatures`);
    }
    return undefined;
  }
}
