import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { Importer, ImportProblem, ImportReport, SourceFile } from 'sallyport/plugin';
import { isEverydayNetwork } from '../network/address.js';
import { FeedWriter } from '../store/feed-writer.js';
import { claimAllowLists, claimThreatFeeds, MAX_TITLE_LINES } from './claim.js';
import { clamavUse, eachMember, extensionOf, isDatabase } from './clamav.js';
import { eachLine, MAX_LINE_LENGTH } from './lines.js';
import { type Entry, ListReader } from './list-reader.js';

const MAX_PROBLEMS = 100;
const CUT_LINE = `Only the first ${MAX_LINE_LENGTH} characters of this line were read; put one entry on a line`;
/** These creep into feeds, and would block every empty file. */
const EMPTY_FILE_HASHES = ['md5', 'sha1', 'sha256'].map((algorithm) => createHash(algorithm).digest('hex'));
const EMPTY_FILE_HASH = new RegExp(`^(${EMPTY_FILE_HASHES.join('|')})$`, 'i');
/** What is left of a hash that was cut, mistyped or turned into a number by a spreadsheet. */
const DAMAGED_HASH = /[\da-f]{20}|\dE\+\d/i;

class Conversion {
  readonly #writer: FeedWriter;
  readonly #problems: ImportProblem[] = [];
  readonly #skipped: Record<string, number> = {};
  #entries = 0;

  constructor(writer: FeedWriter) {
    this.#writer = writer;
  }

  async addFile(file: SourceFile, allows: boolean): Promise<void> {
    if (!isDatabase(file)) return this.#addStream(file.name, createReadStream(file.path), allows);
    await eachMember(file, (name, chunks) =>
      clamavUse(name) ? this.#addStream(`${file.name}/${name}`, chunks, false) : eachLine(chunks, () => {}),
    );
  }

  finish(): ImportReport {
    this.#writer.finish();
    return { entries: this.#entries, problems: this.#problems, skipped: this.#skipped };
  }

  #addStream(name: string, chunks: AsyncIterable<Buffer>, allows: boolean): Promise<void> {
    const use = clamavUse(name);
    return use === 'skip' ? this.#countUnused(name, chunks) : this.#addList(name, chunks, allows || use === 'allow');
  }

  async #countUnused(name: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    let signatures = 0;
    await eachLine(chunks, (line) => {
      if (line !== '' && !line.startsWith('#')) signatures++;
    });
    const sort = extensionOf(name);
    // A bytecode signature is a whole file.
    this.#skip(sort, sort === 'cbc' ? 1 : signatures);
  }

  async #addList(file: string, chunks: AsyncIterable<Buffer>, allows: boolean): Promise<void> {
    const reader = new ListReader();
    let line = 0;
    let titlesLeft = MAX_TITLE_LINES;
    await eachLine(chunks, (text) => {
      line++;
      const entries = reader.read(text);
      for (const entry of entries ?? []) this.#addEntry(entry, allows);
      if (entries?.length) titlesLeft = 0;
      if (text.length >= MAX_LINE_LENGTH) return this.#report({ file, line, message: CUT_LINE });
      if (entries || (titlesLeft-- > 0 && !reader.hasColumns && !DAMAGED_HASH.test(text))) return;
      this.#report({ file, line, message: 'No hash, URL, domain, IP address or CIDR range on this line' });
    });
  }

  #report(problem: ImportProblem): void {
    if (this.#problems.length === MAX_PROBLEMS) this.#skip('further unreadable lines');
    else this.#problems.push(problem);
  }

  #addEntry({ indicator, label }: Entry, allows: boolean): void {
    const unused = reasonToSkip(indicator, allows);
    if (unused) {
      this.#skip(unused);
      return;
    }
    this.#entries++;
    if (indicator.kind === 'hash') {
      const { algorithm, hex, size } = indicator;
      this.#writer.addHash(allows ? `allowed-${algorithm}` : algorithm, hex, label, size);
    } else if (indicator.kind === 'url') {
      this.#writer.addText('url', indicator.key, label);
      this.#writer.addText('url-host', indicator.host, '');
    } else if (indicator.kind === 'domain') {
      this.#writer.addText('domain', indicator.name, label);
    } else if (indicator.kind === 'network') {
      this.#writer.addNetwork(indicator.network, label);
    }
  }

  #skip(sort: string, count = 1): void {
    if (count > 0) this.#skipped[sort] = (this.#skipped[sort] ?? 0) + count;
  }
}

function reasonToSkip(indicator: Entry['indicator'], allows: boolean): string | undefined {
  if (indicator.kind === 'unused') return indicator.sort;
  if (indicator.kind === 'hash') return !allows && EMPTY_FILE_HASH.test(indicator.hex) ? 'empty-file hash' : undefined;
  if (allows) return `${indicator.kind} in an allow-list`;
  return indicator.kind === 'network' && isEverydayNetwork(indicator.network) ? 'reserved network' : undefined;
}

async function convert(files: readonly SourceFile[], directory: string, allows: boolean): Promise<ImportReport> {
  const writer = new FeedWriter(directory);
  try {
    const conversion = new Conversion(writer);
    for (const file of files) await conversion.addFile(file, allows);
    return conversion.finish();
  } finally {
    writer.close();
  }
}

export const threatFeedImporter: Importer = {
  kind: 'threat-feed',
  description: 'Lists of bad hashes, URLs, domains and IP addresses, and ClamAV databases',
  claim: claimThreatFeeds,
  convert: (files, directory) => convert(files, directory, false),
};

export const allowListImporter: Importer = {
  kind: 'allow-list',
  description: 'Hashes of files that are always allowed',
  claim: claimAllowLists,
  convert: (files, directory) => convert(files, directory, true),
};
