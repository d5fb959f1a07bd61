// All imported signatures, as one thread matches them.
import { hash } from 'node:crypto';
import type { HashAlgorithm } from 'sallyport/formats';
import type { Item, ScanContext } from 'sallyport/plugin';
import { openRecords, type RecordTable } from '#detection';
import { lineOfLabel, nameInLabel } from './hash-signature.js';
import { digestOfLine, isIgnored } from './ignore-list.js';
import { containersAt } from './metadata/entries.js';
import { type MetadataSignature, parseMetadataSignature } from './metadata/signature.js';
import { importListOf, sectionsOf } from './pe-digests.js';
import type { HashKind, TableName } from './store/layout.js';
import type { SharedGroup, SharedSignatures } from './store/share.js';

const ALGORITHMS: readonly HashAlgorithm[] = ['md5', 'sha1', 'sha256'];

type Budget = Pick<ScanContext, 'timeIsUp'>;

export interface Match extends Pick<SharedGroup, 'set' | 'isPua'> {
  readonly name: string;
  readonly kind: HashKind | 'cdb';
}

interface Group extends Pick<SharedGroup, 'set' | 'isPua'> {
  readonly tables: ReadonlyMap<TableName, RecordTable>;
  readonly metadata: readonly MetadataSignature[];
}

function openGroup({ set, isPua, records, metadataSignatures }: SharedGroup): Group {
  const metadata = metadataSignatures.map(parseMetadataSignature).filter((parsed) => typeof parsed !== 'string');
  return { set, isPua, tables: openRecords(records), metadata };
}

export class Signatures {
  readonly #groups: readonly Group[];
  readonly #ignored: ReadonlySet<string>;
  readonly #tableNames: ReadonlySet<TableName>;

  constructor({ groups, ignored }: SharedSignatures) {
    this.#groups = groups.map(openGroup);
    this.#ignored = ignored;
    this.#tableNames = new Set(this.#groups.flatMap(({ tables }) => [...tables.keys()]));
  }

  get isEmpty(): boolean {
    return this.#groups.length === 0;
  }

  /** By the digest of the whole item. */
  matchFile(kind: 'hdb' | 'fp', item: Item): Match[] {
    return this.#matchDigest(kind, item.bytes, (algorithm) => item.hash(algorithm));
  }

  matchProgram(item: Item, budget: Budget): Match[] {
    const matchPart = (kind: HashKind, bytes: Buffer): Match[] =>
      budget.timeIsUp ? [] : this.#matchDigest(kind, bytes, (algorithm) => hash(algorithm, bytes));
    return [
      ...(this.#has('mdb') ? sectionsOf(item) : []).flatMap((section) => matchPart('mdb', section)),
      ...(this.#has('imp') ? matchPart('imp', importListOf(item)) : []),
    ];
  }

  hasMetadataSignatures(): boolean {
    return this.#groups.some(({ metadata }) => metadata.length > 0);
  }

  async matchMetadata(item: Item, budget: Budget): Promise<Match[]> {
    const matches: Match[] = [];
    for (const container of containersAt(item)) {
      const candidates = this.#groups.flatMap((group) =>
        group.metadata
          .filter((signature) => signature.fitsContainer(container.types, container.size))
          .map((signature) => ({ group, signature })),
      );
      const entries = candidates.length > 0 ? await container.entries(budget) : [];
      for (const { group, signature } of candidates) {
        if (budget.timeIsUp) break;
        if (entries.some(signature.fitsEntry)) matches.push(...this.#unlessIgnored(group, 'cdb', signature.name));
      }
    }
    return matches;
  }

  #has(kind: HashKind): boolean {
    return ALGORITHMS.some((algorithm) => this.#tableNames.has(`${kind}-${algorithm}`));
  }

  /** A digest is computed only when there are signatures of its kind. That of nothing creeps into lists, and is left out. */
  #matchDigest(kind: HashKind, bytes: Buffer, digestOf: (algorithm: HashAlgorithm) => string): Match[] {
    const matches: Match[] = [];
    for (const algorithm of ALGORITHMS) {
      const table: TableName = `${kind}-${algorithm}`;
      if (bytes.length === 0 || !this.#tableNames.has(table)) continue;
      const hex = digestOf(algorithm);
      const key = Buffer.from(hex, 'hex');
      for (const { set, isPua, tables } of this.#groups) {
        for (const label of tables.get(table)?.labels(key, bytes.length) ?? []) {
          const name = nameInLabel(label);
          const digests = [digestOfLine(lineOfLabel(label, hex))];
          if (!isIgnored(this.#ignored, name, digests)) matches.push({ set, isPua, kind, name });
        }
      }
    }
    return matches;
  }

  #unlessIgnored({ set, isPua, tables }: Group, kind: Match['kind'], name: string): Match[] {
    const digests = [...(tables.get('line')?.labels(Buffer.from(name, 'latin1')) ?? [])];
    return isIgnored(this.#ignored, name, digests) ? [] : [{ set, isPua, kind, name }];
  }
}
