// Sends each signature of a group to the tables of its kind.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type ClamavKind, RecordWriter } from '#detection';
import { BodyWriter } from '../body/index.js';
import { parseHashSignature } from '../hash-signature.js';
import { digestOfLine } from '../ignore-list.js';
import { parseMetadataSignature } from '../metadata/signature.js';
import { BODY_FOLDER, type GroupManifest, type HashKind, type TableName } from '../store/layout.js';

const MAX_NAME_LENGTH = 1000;
const MAX_METADATA_SIGNATURES = 100_000;

export class GroupWriter {
  readonly #directory: string;
  readonly #body = new BodyWriter();
  readonly #records: RecordWriter<TableName>;
  readonly #metadataSignatures: string[] = [];
  #signatures = 0;

  constructor(directory: string) {
    mkdirSync(directory);
    this.#directory = directory;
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
    const hasBody = !this.#body.isEmpty;
    if (hasBody) this.#body.finish(join(this.#directory, BODY_FOLDER));
    return { signatures: this.#signatures, tables, hasBody, metadataSignatures: this.#metadataSignatures };
  }

  close(): void {
    this.#records.close();
  }

  #add(kind: ClamavKind, line: string): string | undefined {
    if (kind === 'hdb' || kind === 'mdb' || kind === 'imp' || kind === 'fp') return this.#addHash(kind, line);
    // The oldest format, `name=pattern`, is an .ndb for any file and offset.
    if (kind === 'db') return this.#noteLine(line, '=', this.#body.add('ndb', line.replace('=', ':0:*:')));
    if (kind === 'ndb') return this.#noteLine(line, ':', this.#body.add(kind, line));
    if (kind === 'ldb') return this.#noteLine(line, ';', this.#body.add(kind, line));
    return kind === 'cdb' ? this.#noteLine(line, ':', this.#addMetadata(line)) : kind;
  }

  /** Keeps the digest of a line that was taken, for ignore lists. */
  #noteLine(line: string, separator: string, reason: string | undefined): string | undefined {
    const name = line.slice(0, Math.min(line.indexOf(separator), MAX_NAME_LENGTH));
    if (reason === undefined) this.#records.add('line', name, 'latin1', digestOfLine(line));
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
