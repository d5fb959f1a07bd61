// Stores the entries of an import's files, and accounts for all that it leaves out.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { ImportProblem, ImportReport, SourceFile } from 'sallyport/plugin';
import { clamavKindOf } from '#detection';
import { eachLine } from '#formats';
import { isEverydayNetwork } from '../network/address.js';
import type { FeedWriter } from '../store/feed-writer.js';
import type { Conditions } from '../store/layout.js';
import { MAX_LINE_LENGTH, MAX_TITLE_LINES } from './claim.js';
import { RowJoiner } from './csv.js';
import { type Entry, type FeedObject, skipped } from './entry.js';
import { isJsonFeed, readJsonFeed } from './json-feed.js';
import { ListReader } from './list-reader.js';

const MAX_PROBLEMS = 100;
/** A feed chooses the names of the sorts that are skipped. */
const MAX_SORTS = 200;
const MAX_SORT_LENGTH = 60;
const MAX_JSON_OBJECTS = 10_000_000;
const OBJECT_ID = /^[\w-]{1,100}$/;
const CUT_LINE = `Only the first ${MAX_LINE_LENGTH} characters of this line were read; put one entry on a line`;
/** These creep into feeds, and would block every empty file. */
const EMPTY_FILE_HASHES = ['md5', 'sha1', 'sha256'].map((algorithm) => createHash(algorithm).digest('hex'));
const EMPTY_FILE_HASH = new RegExp(`^(${EMPTY_FILE_HASHES.join('|')})$`, 'i');
/** What is left of a hash that was cut, mistyped or turned into a number by a spreadsheet. */
const DAMAGED_HASH = /[\da-f]{20}|\dE\+\d/i;

function reasonToSkip({ indicator, verdict, conditions }: Entry, allows: boolean): string | undefined {
  if (indicator.kind === 'unused') return indicator.sort;
  if (verdict && allows !== (verdict === 'good')) return allows ? 'marked as a threat' : 'marked as allowed or benign';
  if (conditions?.until !== undefined && conditions.until <= Date.now()) return 'expired';
  if (indicator.kind === 'hash') return !allows && EMPTY_FILE_HASH.test(indicator.hex) ? 'empty-file hash' : undefined;
  if (allows) return `${indicator.kind} in an allow-list`;
  return indicator.kind === 'network' && isEverydayNetwork(indicator.network) ? 'reserved network' : undefined;
}

function versionOf({ id = '', modified }: FeedObject): { id: string; modified: number } | undefined {
  return OBJECT_ID.test(id) && modified !== undefined && Number.isFinite(modified) ? { id, modified } : undefined;
}

/** What `read` gives, or what `failed` makes of its SyntaxError. */
function orProblem<Result>(read: () => Result, failed: (problem: string) => Result): Result {
  try {
    return read();
  } catch (error) {
    if (error instanceof SyntaxError) return failed(error.message);
    throw error;
  }
}

export class Conversion {
  readonly #writer: FeedWriter;
  readonly #allows: boolean;
  readonly #problems: ImportProblem[] = [];
  readonly #skipped = new Map<string, number>();
  #entries = 0;

  /** `allows` makes an allow-list of the files. */
  constructor(writer: FeedWriter, allows: boolean) {
    this.#writer = writer;
    this.#allows = allows;
  }

  async run(files: readonly SourceFile[]): Promise<ImportReport> {
    const jsonFiles: SourceFile[] = [];
    for (const file of files) {
      if (isJsonFeed(file)) jsonFiles.push(file);
      else await this.#addList(file);
    }
    this.#addJsonFiles(jsonFiles);
    this.#writer.finish();
    return { entries: this.#entries, problems: this.#problems, skipped: Object.fromEntries(this.#skipped) };
  }

  async #addList({ name: file, path }: SourceFile): Promise<void> {
    const allows = this.#allows || clamavKindOf(file)?.kind === 'fp';
    const reader = new ListReader();
    let titlesLeft = MAX_TITLE_LINES;
    const addRow = (text: string, line: number): void => {
      const entries = reader.read(text);
      for (const entry of entries ?? []) this.#addEntry(entry, allows);
      if (entries?.length) titlesLeft = 0;
      const isTitle = !entries && titlesLeft-- > 0 && !reader.columns && !DAMAGED_HASH.test(text);
      const unread = entries || isTitle ? undefined : 'No hash, URL, domain, IP address or CIDR range on this line';
      const isCut = text.length === MAX_LINE_LENGTH;
      const message = isCut ? CUT_LINE : (unread ?? entries?.[0]?.problem);
      if (message) this.#report({ file, line, message });
    };
    const joiner = new RowJoiner(() => reader.columns?.delimiter, addRow);
    await eachLine(createReadStream(path), MAX_LINE_LENGTH, (line) => joiner.add(line));
    joiner.end();
  }

  /** The files are read twice, so that only ids are held while the latest version of each object is found. */
  #addJsonFiles(files: readonly SourceFile[]): void {
    const latest = new Map<string, number>();
    const readable = files.filter((file) =>
      orProblem(
        () => {
          for (const object of readJsonFeed(file)) {
            const { id, modified = 0 } = versionOf(object) ?? {};
            if (id && modified > (latest.get(id) ?? 0)) latest.set(id, modified);
            if (latest.size > MAX_JSON_OBJECTS) throw new Error('One import takes at most 10 million objects in JSON');
          }
          return true;
        },
        (message) => {
          this.#report({ file: file.name, message });
          return false;
        },
      ),
    );
    for (const file of readable) {
      for (const object of readJsonFeed(file)) {
        if ((object.modified ?? 0) < (latest.get(object.id ?? '') ?? 0)) this.#skip('earlier version');
        else this.#addObject(file.name, object);
      }
    }
    for (const [id, modified] of latest) this.#writer.addText('version', id, '', { modified });
  }

  #addObject(file: string, object: FeedObject): void {
    const version = versionOf(object);
    const entries = orProblem(object.entries, (problem) => [{ ...skipped('unreadable object'), problem }]);
    for (const entry of entries) {
      this.#addEntry(version ? { ...entry, conditions: { ...entry.conditions, ...version } } : entry, this.#allows);
      if (entry.problem)
        this.#report({ file, message: `${object.id?.slice(0, 100) ?? 'An object'}: ${entry.problem}` });
    }
  }

  #addEntry(entry: Entry, allows: boolean): void {
    const unused = reasonToSkip(entry, allows);
    if (unused !== undefined) {
      this.#skip(unused);
      return;
    }
    this.#entries++;
    const { indicator, label } = entry;
    const conditions: Conditions | undefined =
      entry.verdict === 'suspect' ? { ...entry.conditions, isSuspect: true } : entry.conditions;
    if (indicator.kind === 'hash') {
      const { algorithm, hex, size } = indicator;
      this.#writer.addHash(allows ? `allowed-${algorithm}` : algorithm, hex, label, size, conditions);
    } else if (indicator.kind === 'url') {
      this.#writer.addText('url', indicator.key, label, conditions);
      this.#writer.addText('url-host', indicator.host, '');
    } else if (indicator.kind === 'domain') {
      this.#writer.addText('domain', indicator.name, label, conditions);
    } else if (indicator.kind === 'network') {
      this.#writer.addNetwork(indicator.network, label, conditions);
    }
  }

  #report(problem: ImportProblem): void {
    if (this.#problems.length === MAX_PROBLEMS) this.#skip('further unreadable lines');
    else this.#problems.push(problem);
  }

  #skip(given: string): void {
    const short = given.slice(0, MAX_SORT_LENGTH);
    const sort = this.#skipped.has(short) || this.#skipped.size < MAX_SORTS ? short : 'other';
    this.#skipped.set(sort, (this.#skipped.get(sort) ?? 0) + 1);
  }
}
