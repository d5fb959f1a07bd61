// History's search, on SQLite's full-text index. Scans are indexed behind their commits, many at a time, which costs a
// fraction of indexing each. A search first lets the index catch up.
//
// A term is the start of the account's id, a letter for its kind, and a value:
//   n  three characters of the name, from each position     r  the request id
//   s  the file's SHA-256                                   h  any other hash, of the file or a member
import { setTimeout as sleep } from 'node:timers/promises';
import { folded } from '../base/text-order.js';
import { storageFaultOf } from '../store/storage-faults.js';
import type { Store } from '../store/store.js';
import { lastPartId, type Part, sliceAfter } from './scan-files.js';

const GRAM_CHARS = 3;
const ACCOUNT_CHARS = 6;
/** Shorter hex is more likely part of a name, and would find members at random. */
const MIN_HASH_CHARS = 8;
const PRIVATE_USE = 0xe000;
/** About a millisecond of work. */
const SLICE_FILES = 50;
/** Merged with each slice. Left alone, SQLite saves its merging up and then holds the thread for ten milliseconds. */
const MERGE_PAGES = 32;
/** Between slices, so that a write which came during one is not committed with the next. */
const PAUSE_MS = 2;

/** The tokenizer would split at other ASCII characters, or change their case. */
const escaped = (text: string): string =>
  text.replace(/[^a-z\d\x80-\uffff]/g, (char) => String.fromCharCode(PRIVATE_USE + char.charCodeAt(0)));

const scopeOf = (accountId: string): string => escaped(accountId.slice(0, ACCOUNT_CHARS));

/** Each ends in a space. The last two are shorter, so that any one or two characters start a term. */
const gramsOf = (scope: string, text: string): string =>
  escaped(folded(text)).replace(/.(?=(.?.?))/gsu, `${scope}n$&$1 `);

function termsOf({ accountId, name, requestId, file, members }: Part): string {
  const scope = scopeOf(accountId);
  let terms = file ? `${gramsOf(scope, name)}${scope}r${escaped(requestId)} ${scope}s${file.sha256}` : '';
  for (const { md5, sha1, sha256 } of members) terms += ` ${scope}h${md5} ${scope}h${sha1} ${scope}h${sha256}`;
  return file?.md5 ? `${terms} ${scope}h${file.md5} ${scope}h${file.sha1}` : terms;
}

/** A hash as tools print it: in capitals, in groups, or after its algorithm. */
const hexIn = (text: string): string | undefined =>
  /^(?:md5|sha-?1|sha-?256)?=?(?:0x)?([\da-f]+)$/.exec(folded(text).replace(/[\s\p{Cf}:"'-]/gu, ''))?.[1];

function queryFor(accountId: string, text: string): string {
  const scope = scopeOf(accountId);
  const grams = gramsOf(scope, text).split(' ').slice(0, -1);
  const name = grams.length < GRAM_CHARS ? `"${grams[0]}"*` : `"${grams.slice(0, 1 - GRAM_CHARS).join(' ')}"`;
  const hex = hexIn(text) ?? '';
  const kinds = hex.length >= MIN_HASH_CHARS ? ['s', 'h'] : hex === text.toLowerCase() ? ['s'] : [];
  return [name, `"${scope}r${escaped(text)}"`, ...kinds.map((kind) => `"${scope}${kind}${hex}"*`)].join(' OR ');
}

/** The last branch is for a full disk, on which the index cannot catch up. */
const MATCHES = `SELECT count(*) AS count, json_group_array(seq) AS seqs FROM (
  SELECT rowid >> 16 AS seq FROM scan_index(:query)
  UNION ALL SELECT seq FROM scans WHERE id = lower(:text)
  UNION ALL SELECT seq FROM scans WHERE seq > (SELECT indexed >> 16 FROM history_progress)
                                    AND (instr(lower(name), lower(:text)) OR lower(:text) IN (hash, md5, sha1)))`;

export interface Matches {
  readonly count: number;
  /** A JSON array, which may repeat a scan or hold another account's. */
  readonly seqs: string;
}

export class SearchIndex {
  readonly #store: Store;
  /** Shared by all who wait, so that a commit holds one slice. */
  #indexing: Promise<boolean> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Resolves once every scan that is recorded by now is indexed. */
  async catchUp(): Promise<void> {
    const store = this.#store;
    const last = lastPartId(store);
    for (let isDone = false; !isDone && this.#indexed() < last; ) {
      this.#indexing ??= store
        .write(() => this.#indexSlice())
        .finally(() => {
          this.#indexing = undefined;
        });
      isDone = await this.#indexing;
      if (!isDone) await sleep(PAUSE_MS);
    }
  }

  async search(accountId: string, text: string): Promise<Matches> {
    await this.catchUp().catch((error: unknown) => {
      if (!storageFaultOf(error)) throw error;
    });
    const [matches] = await this.#store.read<Matches>(MATCHES, { query: queryFor(accountId, text), text });
    return matches as Matches;
  }

  #indexed(): number {
    return this.#store.count('SELECT indexed FROM history_progress');
  }

  /** Returns whether it was the last. */
  #indexSlice(): boolean {
    const store = this.#store;
    const { parts, isLast } = sliceAfter(store, this.#indexed(), SLICE_FILES);
    for (const part of parts)
      store.run('INSERT INTO scan_index (rowid, terms) VALUES (?, ?)', BigInt(part.id), termsOf(part));
    store.run(`INSERT INTO scan_index (scan_index, rank) VALUES ('merge', ${MERGE_PAGES})`);
    store.run('UPDATE history_progress SET indexed = coalesce(?, indexed)', parts.at(-1)?.id ?? null);
    return isLast;
  }
}
