// All imported signatures, as one thread matches them.
import { hash } from 'node:crypto';
import type { HashAlgorithm } from 'sallyport/formats';
import type { HashedFile, Item, Span } from 'sallyport/plugin';
import { fingerprintOfHex, openRecords, type RecordTable } from '#detection';
import { type BodyMatch, BodyMatcher } from './body/index.js';
import { lineOfLabel, nameInLabel } from './hash-signature.js';
import { digestOfLine, isIgnored } from './ignore-list.js';
import { containersAt } from './metadata/entries.js';
import { type MetadataSignature, parseMetadataSignature } from './metadata/signature.js';
import { importListOf, sectionsOf } from './pe-digests.js';
import type { HashKind, TableName } from './store/layout.js';
import type { SharedGroup, SharedSignatures } from './store/share.js';
import { type Budget, isHashed, type Target, targetsOf } from './targets/index.js';
import { withTimeout } from './timeout.js';

const ALGORITHMS: readonly HashAlgorithm[] = ['md5', 'sha1', 'sha256'];
/** A name pattern may backtrack. Each entry adds a millisecond. */
const METADATA_BASE_MS = 1000;

export interface Match extends Pick<SharedGroup, 'set' | 'isPua'> {
  readonly name: string;
  readonly kind: HashKind | 'body' | 'cdb';
  readonly span?: Span;
}

interface Group extends Pick<SharedGroup, 'set' | 'isPua' | 'hasBody'> {
  readonly tables: ReadonlyMap<TableName, RecordTable>;
  readonly metadata: readonly MetadataSignature[];
}

interface Lookup {
  readonly algorithm: HashAlgorithm;
  readonly tables: readonly { readonly group: Group; readonly table: RecordTable }[];
}

const NO_MATCHES: readonly Match[] = [];

function openGroup({ set, isPua, hasBody, records, metadataSignatures }: SharedGroup): Group {
  const metadata = metadataSignatures.map(parseMetadataSignature).filter((parsed) => typeof parsed !== 'string');
  return { set, isPua, hasBody, tables: openRecords(records), metadata };
}

const matchIn = ({ set, isPua }: Group, kind: Match['kind'], name: string): Match => ({ set, isPua, kind, name });

export class Signatures {
  readonly #groups: readonly Group[];
  readonly #body: BodyMatcher;
  readonly #bodyGroups: readonly Group[];
  readonly #ignored: ReadonlySet<string>;
  /** For the algorithms of which there are signatures. */
  readonly #lookups: Readonly<Record<HashKind, readonly Lookup[]>>;

  constructor({ groups, body, ignored }: SharedSignatures) {
    this.#groups = groups.map(openGroup);
    this.#body = new BodyMatcher(body);
    this.#bodyGroups = this.#groups.filter(({ hasBody }) => hasBody);
    this.#ignored = ignored;
    const lookupsOf = (kind: HashKind): Lookup[] =>
      ALGORITHMS.map((algorithm) => ({
        algorithm,
        tables: this.#groups.flatMap((group) => {
          const table = group.tables.get(`${kind}-${algorithm}`);
          return table ? [{ group, table }] : [];
        }),
      })).filter(({ tables }) => tables.length > 0);
    this.#lookups = { hdb: lookupsOf('hdb'), fp: lookupsOf('fp'), mdb: lookupsOf('mdb'), imp: lookupsOf('imp') };
  }

  get isEmpty(): boolean {
    return this.#groups.length === 0;
  }

  /** By the digest of the whole item. */
  matchFile(kind: 'hdb' | 'fp', item: HashedFile): readonly Match[] {
    return this.#has(kind) ? this.#matchDigest(kind, item.size, (algorithm) => item.hash(algorithm)) : NO_MATCHES;
  }

  matchProgram(item: Item, budget: Budget): readonly Match[] {
    if (!this.#has('mdb') && !this.#has('imp')) return NO_MATCHES;
    return [
      ...(this.#has('mdb') ? sectionsOf(item) : []).flatMap((section) => this.#matchPart('mdb', section, budget)),
      ...(this.#has('imp') ? this.#matchPart('imp', importListOf(item), budget) : []),
    ];
  }

  /** In the item's bytes, its normalised forms and its parts. A signature may match several of them. */
  *matchBuffers(item: Item, budget: Budget): Generator<Match> {
    const hasHashes = this.#has('hdb');
    if (!hasHashes && this.#bodyGroups.length === 0) return;
    for (const buffer of targetsOf(item, (it) => this.#body.wants(it) || (hasHashes && isHashed(it)), budget)) {
      const isLookedUp = !buffer.isRaw && isHashed(buffer.target);
      const byHash = isLookedUp ? this.#matchPart('hdb', buffer.bytes, budget) : [];
      const matches = this.#body.wants(buffer.target) ? byHash.concat(this.#matchBody(item, buffer, budget)) : byHash;
      if (matches.length > 0 && !(isLookedUp && this.#matchPart('fp', buffer.bytes, budget).length > 0)) yield* matches;
    }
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
      const tryAll = (): void => {
        for (const { group, signature } of candidates) {
          if (!entries.some(signature.fitsEntry) || this.#ignores(group, signature.name)) continue;
          matches.push(matchIn(group, 'cdb', signature.name));
        }
      };
      try {
        if (entries.length > 0) withTimeout(tryAll, METADATA_BASE_MS + entries.length);
      } catch {
        budget.incomplete("ClamAV's signatures for names in a container took too long");
      }
    }
    return matches;
  }

  #has(kind: HashKind): boolean {
    return this.#lookups[kind].length > 0;
  }

  #matchBody(item: Item, buffer: Target, budget: Budget): Match[] {
    const groupOf = ({ database }: BodyMatch): Group => this.#bodyGroups[database] as Group;
    const ignores = (match: BodyMatch): boolean => this.#ignores(groupOf(match), match.name);
    return this.#body.match(item, buffer, budget, ignores).map((match) => ({
      ...matchIn(groupOf(match), 'body', match.name),
      // A finding's span counts in the text, where there is one.
      span: item.type.isText ? undefined : match.span,
    }));
  }

  #matchPart(kind: HashKind, bytes: Buffer, budget: Budget): Match[] {
    return budget.timeIsUp ? [] : this.#matchDigest(kind, bytes.length, (algorithm) => hash(algorithm, bytes));
  }

  /** A digest is computed only when there are signatures of its kind. That of nothing creeps into lists, and is left out. */
  #matchDigest(kind: HashKind, size: number, digestOf: (algorithm: HashAlgorithm) => string): Match[] {
    const matches: Match[] = [];
    if (size === 0) return matches;
    for (const { algorithm, tables } of this.#lookups[kind]) {
      const hex = digestOf(algorithm);
      const fingerprint = fingerprintOfHex(hex);
      for (const { group, table } of tables) {
        if (!table.mayHold(fingerprint)) continue;
        for (const label of table.labels(Buffer.from(hex, 'hex'), size)) {
          const name = nameInLabel(label);
          const digests = [digestOfLine(lineOfLabel(label, hex))];
          if (!isIgnored(this.#ignored, name, digests)) matches.push(matchIn(group, kind, name));
        }
      }
    }
    return matches;
  }

  #ignores({ tables }: Group, name: string): boolean {
    return isIgnored(this.#ignored, name, [...(tables.get('line')?.labels(Buffer.from(name, 'latin1')) ?? [])]);
  }
}
