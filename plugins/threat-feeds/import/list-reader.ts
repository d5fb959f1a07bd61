// Reads the lines of a list of any supported form.
import { ANY_SIZE } from '#detection';
import { type Columns, impliedHeader, readHeader } from './columns.js';
import { guessDelimiter, splitFields } from './csv.js';
import { cleanLabel, type Entry } from './entry.js';
import { type Indicator, parseHash, parseIndicator } from './indicator.js';
import { readRow } from './row.js';

const NOTHING: readonly Entry[] = [];
const COMMENT = /^"?(?:#|\/\/|!|;(?![^\s;]+;)|\[Adblock)/;
/** What comes along when a list is copied from a web page, or padded to a fixed width. */
const INVISIBLE = /[\0\u200b\u200e\u200f\u2060\u00ad]/g;
const LEADING_HASH = /^\\?([\da-fA-F]{32,128})(?:$|[\s,;:|#]+)/;
const NEXT_HASH = /^[\s,;|"']+[\da-fA-F]{32}/;
const CLAMAV_TAIL = /^:(\d{1,15}|\*):([^:]*)/;
const TAGGED_HASH = /^(?:MD5|SHA-?\d+) ?\((.*)\) ?= ([\da-fA-F]+)$/;
const HOSTS_LINE = /^(?:0\.0\.0\.0|127\.0\.0\.1|255\.255\.255\.255|::1?|f[ef]\w\w::\S*)\s+([^#]*)/;
/** `1.2.3.0-1.2.3.9`, or DShield's start, end and prefix length. */
const ADDRESS_RANGE = /^((?:\d{1,3}\.){3}\d{1,3})(?:\s*-\s*|\s+)(?:\d{1,3}\.){3}\d{1,3}(?:\s+(\d{1,2})(?!\S))?/;
const SEPARATORS = /[\s,;|"']+/;
const TYPE_PREFIX = /^(?:domain|hostname|url|ip(?:v[46]|-src|-dst)?)\s*[,;:|\t]\s*(?=\S)/i;
/** A hash beside more words than this is in a sentence. */
const MAX_WORDS_BESIDE_HASH = 4;

function entryOf(indicator: Indicator | undefined, label: string): Entry[] | undefined {
  return indicator && [{ indicator, label: label && cleanLabel(label) }];
}

/** `hash`, `hash;comment`, `hash  name` and ClamAV's `hash:size:name`. */
function readHashLine(line: string): Entry[] | undefined {
  const hex = LEADING_HASH.exec(line)?.[1];
  if (!hex) return undefined;
  const rest = line.slice(line.indexOf(hex) + hex.length);
  const run = NEXT_HASH.test(rest) && readRun(line);
  if (run) return run;
  const [, size, name] = CLAMAV_TAIL.exec(rest) ?? [];
  const bytes = Number(size);
  return entryOf(parseHash(hex, bytes < ANY_SIZE ? bytes : undefined), name ?? rest);
}

/** A line of nothing but indicators of one sort. Two addresses may be a range or a source, so those need three. */
function readRun(line: string): Entry[] | undefined {
  if (!SEPARATORS.test(line)) return undefined;
  const entries: Entry[] = [];
  let sort: string | undefined;
  for (const word of line.split(SEPARATORS).filter(Boolean)) {
    const indicator = parseIndicator(word);
    const own = indicator?.kind === 'hash' ? indicator.algorithm : indicator?.kind;
    if (!indicator || own !== (sort ?? own)) return undefined;
    sort = own;
    entries.push({ indicator, label: '' });
  }
  return entries.length >= (entries[0]?.indicator.kind === 'hash' ? 2 : 3) ? entries : undefined;
}

/** `name.exe HASH`, `SHA256: HASH`, `- HASH`, `'HASH',` and the table of PowerShell's Get-FileHash. */
function readHashAmongWords(line: string): Entry[] | undefined {
  const words = line.split(SEPARATORS).filter(Boolean);
  // An assignment is code or configuration, and its digest may be of anything.
  if (words.length > MAX_WORDS_BESIDE_HASH + 1 || line.includes('=')) return undefined;
  const [longest] = words.filter((word) => parseHash(word)).sort((one, other) => other.length - one.length);
  return longest ? entryOf(parseHash(longest), '') : undefined;
}

function readHostsLine(line: string): Entry[] | undefined {
  const names = HOSTS_LINE.exec(line)?.[1]?.trim().split(/\s+/);
  return names
    ?.map(parseIndicator)
    .filter((indicator) => indicator?.kind === 'domain')
    .filter(({ name }) => !name.endsWith('.localdomain'))
    .map((indicator) => ({ indicator, label: '' }));
}

/** A row without a header: its longest hash, else its first URL, else the domain or address that opens it. */
function readBareRow(line: string): Entry[] | undefined {
  const [word = ''] = line.split(/\s/, 1);
  // Commas and semicolons are at home in a URL, unless what follows reads as another field.
  const isWholeUrl = /^\S{3,8}:\/\/[^,;|]*\?[^"]*$/.test(word) && !/[,;|]$/.test(word) && !/[,;|][^=&]*$/.test(word);
  const delimiter = isWholeUrl || line.startsWith('||') ? undefined : guessDelimiter(line);
  const fields = splitFields(line, delimiter ?? '\0').filter((field) => field !== '');
  const indicators = fields.map((field) => parseIndicator(field));
  const [first = '', ...others] = fields;
  const hashes = indicators.filter((indicator) => indicator?.kind === 'hash');
  const [longest] = hashes.sort((one, other) => other.hex.length - one.hex.length);
  if (longest) return entryOf(longest, fields.length === 2 ? (fields.find((one) => !parseHash(one)) ?? '') : '');
  const [opening = '', ...remark] = first.split(/\s+/);
  const leading = entryOf(parseIndicator(opening), [...remark, ...others].join(' '));
  const url = indicators.find((indicator) => indicator?.kind === 'url');
  return leading ?? entryOf(url, '');
}

function readPlainLine(line: string): Entry[] | undefined {
  const listed = readHashLine(line) ?? readRun(line);
  if (listed) return listed;
  const [, name = '', hex] = TAGGED_HASH.exec(line) ?? [];
  if (hex) return entryOf(parseHash(hex), name);
  // Listing only the first address of a range would pass for having read it.
  const [, start, prefix] = ADDRESS_RANGE.exec(line) ?? [];
  if (start) return prefix ? entryOf(parseIndicator(`${start}/${prefix}`), '') : undefined;
  return readHostsLine(line) ?? readBareRow(line.replace(TYPE_PREFIX, '')) ?? readHashAmongWords(line);
}

export class ListReader {
  #columns: Columns | undefined;
  /** A comment may be a header, as in abuse.ch's exports, or prose that only looks like one. */
  #isHeaderCertain = false;
  #hasEntries = false;

  get columns(): Columns | undefined {
    return this.#columns;
  }

  /** The entries on the next line or row, or undefined when it cannot be read. */
  read(rawLine: string): readonly Entry[] | undefined {
    const visible = rawLine.replace(INVISIBLE, '');
    const line = this.#columns?.delimiter === '\t' ? visible : visible.trim();
    if (/^[\s,;|"]*$/.test(line)) return NOTHING;
    const isComment = COMMENT.test(line) && !(this.#columns?.delimiter === ';' && /^;\S/.test(line));
    if (!this.#hasEntries) this.#columns ??= impliedHeader(line);
    const entries = isComment ? undefined : this.#readEntries(line);
    if (entries) {
      this.#hasEntries = true;
      return entries;
    }
    const header = isComment && this.#hasEntries ? undefined : readHeader(line.replace(/^(#+|\/\/)/, ''));
    // The `url` in the type column of an unreadable row is no column name.
    if (!isComment && header?.indicators.every((column) => column === this.#columns?.type)) return undefined;
    if (header && !(isComment && this.#isHeaderCertain)) {
      this.#columns = header;
      this.#isHeaderCertain = !isComment;
    }
    return isComment || header ? NOTHING : undefined;
  }

  #readEntries(line: string): readonly Entry[] | undefined {
    const columns = this.#columns;
    if (!columns) return readPlainLine(line);
    const entries = readRow(splitFields(line, columns.delimiter), columns);
    if (entries && line.includes(columns.delimiter)) this.#isHeaderCertain = true;
    // Guessing at a row that does not fit its table could list a reference link or an import hash.
    return entries ?? (this.#isHeaderCertain ? undefined : readPlainLine(line.trim()));
  }
}
