// Which files of an import are lists. A wrong guess would block good files, so doubt means no.
import { posix } from 'node:path';
import { createContent } from 'sallyport/formats';
import type { SourceFile } from 'sallyport/plugin';
import { clamavKindOf, isClamavDatabase, isClamavFile } from '#detection';
import { decodeStart, splitLines } from '#formats';
import { RowJoiner } from './csv.js';
import { ImportedFiles, type ListSample } from './file-index.js';
import { isJsonFeed } from './json-feed.js';
import { ListReader } from './list-reader.js';

/** A longer line is cut here; no indicator comes near it. */
export const MAX_LINE_LENGTH = 16 * 1024;
export const MAX_TITLE_LINES = 5;
const SAMPLE_ENTRIES = 200;
const OTHER_CONTENT =
  /^(readme|licen[cs]e|copying|notice|changelog)|\.(md|rst|html?|jsonl?|ya?ml|toml|yara?|py|[cm]?js|ts|sh)$/i;
const ALLOW_LIST_NAME =
  /(allow|white|safe)[-_ ]?list|known[-_ ]?good|false[-_ ]?positive|goodware|(?<![a-z])(trusted|benign)/i;

const isText = (file: SourceFile): boolean => createContent(file.head()).type.isText;
const isClamavAllowList = (file: SourceFile): boolean => clamavKindOf(file.name)?.kind === 'fp';

/** The first rows of the file, when they read as a list. */
function sampleList(file: SourceFile): ListSample | undefined {
  const text = decodeStart(file.head());
  if (/^\s*(\{|<|\[\s*[{"])/.test(text)) return undefined;
  const reader = new ListReader();
  const rows: string[] = [];
  let entries = 0;
  let hashes = 0;
  let unreadable = 0;
  let titles = 0;
  const joiner = new RowJoiner(
    () => reader.columns?.delimiter,
    (row) => {
      const found = reader.read(row);
      if (!found && entries === 0 && titles < MAX_TITLE_LINES) titles++;
      else if (!found) unreadable++;
      if (found?.length) rows.push(row);
      entries += found?.length ?? 0;
      hashes += found?.filter(({ indicator }) => indicator.kind === 'hash').length ?? 0;
    },
  );
  for (const line of splitLines(text)) {
    joiner.add(line.slice(0, MAX_LINE_LENGTH));
    if (entries + unreadable >= SAMPLE_ENTRIES) break;
  }
  joiner.end();
  // Prose often ends in a link, but seldom in a bare hash.
  const isList = hashes > 0 || reader.columns ? entries * 2 >= unreadable : entries >= titles + unreadable;
  return entries > 0 && isList ? { rows, header: reader.columns?.names ?? [] } : undefined;
}

export function claimThreatFeeds(files: readonly SourceFile[], forced: boolean): SourceFile[] {
  const imported = new ImportedFiles(files);
  return files.filter((file) => {
    const name = posix.basename(file.name);
    if (isClamavFile(file)) return false;
    if (forced) return isText(file);
    if (isClamavAllowList(file) || name.startsWith('.')) return false;
    if (isJsonFeed(file)) return true;
    const sample = !OTHER_CONTENT.test(name) && isText(file) && sampleList(file);
    if (!sample || imported.areIndexedBy(file, sample)) return false;
    if (!ALLOW_LIST_NAME.test(name)) return true;
    // A rule set's own list of exceptions is no reason to refuse its rules.
    if (imported.hasRules) return false;
    throw new Error(`${file.name} is named like an allow-list: import it with --as allow-list or --as threat-feed`);
  });
}

export function claimAllowLists(files: readonly SourceFile[], forced: boolean): SourceFile[] {
  return files.filter((file) => (forced || isClamavAllowList(file)) && isText(file) && !isClamavDatabase(file));
}
