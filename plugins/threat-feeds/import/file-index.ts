// Checksum files, manifests and a rule set's index read like feeds, but describe the files and rules that they came with.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import type { SourceFile } from 'sallyport/plugin';
import { decodeStart } from '#formats';

export interface ListSample {
  /** The first rows that hold an entry. */
  readonly rows: readonly string[];
  /** The names of the columns, if it has a header. */
  readonly header: readonly string[];
}

interface RuleSet {
  readonly ruleNames: ReadonlySet<string>;
  readonly digests: ReadonlySet<string>;
}

const MAX_RULE_FILE_BYTES = 128 * 1024 * 1024;
const RULE_FILE = /\.(yara?|yarc|yr|rules?)$/i;
const RULE_NAME = /^[ \t]*(?:(?:private|global)[ \t]+)*rule[ \t]+(\w+)/gm;
const ARCHIVE = /\.(zip|tar|tgz|(tar\.)?gz)$/i;
const CHECKSUM_FILE = /^(md5|sha\d*|check)sums?(\.(txt|asc|md5|sha\d+))?$/i;
const CHECKSUM_EXTENSION = /\.(md5|sha\d+)(sum)?(\.txt)?$/i;
const INDEX_NAME = /(^|[-_. ])(index|manifest|catalog(ue)?|meta(data)?|inventory|(md5|sha\d*|check)sums?)([-_. ]|$)/i;
const FEED_NAME = /ioc|feed|bad|mal(ware|icious)|(block|black|deny)[-_ ]?list/i;
const RULE_COLUMN = /^(yara)?rules?(name|id|file|path|hash|set)?$|^yara$/;
const THREAT_COLUMN = /^(malware|threat|family|signature)/;

/** The name without its folder, case or archive endings, since an import has opened its archives. */
const plainName = (path: string): string =>
  posix.basename(path.replaceAll('\\', '/')).replace(ARCHIVE, '').toLowerCase();

function readRuleSet(files: readonly SourceFile[]): RuleSet {
  const ruleNames = new Set<string>();
  const digests = new Set<string>();
  for (const file of files.filter(({ size }) => size <= MAX_RULE_FILE_BYTES)) {
    const bytes = readFileSync(file.path);
    for (const [, name = ''] of decodeStart(bytes).matchAll(RULE_NAME)) ruleNames.add(name);
    for (const algorithm of ['md5', 'sha1', 'sha256']) digests.add(createHash(algorithm).update(bytes).digest('hex'));
  }
  return { ruleNames, digests };
}

/** The files of one import. What is derived from them is computed only once a list needs it. */
export class ImportedFiles {
  readonly #paths: ReadonlySet<string>;
  readonly #ruleFiles: readonly SourceFile[];
  #names: ReadonlySet<string> | undefined;
  #ruleSet: RuleSet | undefined;

  constructor(files: readonly SourceFile[]) {
    this.#paths = new Set(files.map(({ name }) => name));
    this.#ruleFiles = files.filter(({ name }) => RULE_FILE.test(name));
  }

  get hasRules(): boolean {
    return this.#ruleFiles.length > 0;
  }

  /** Whether `list` describes files or rules, and not threats. */
  areIndexedBy(list: SourceFile, { rows, header }: ListSample): boolean {
    const name = posix.basename(list.name);
    const subject = list.name.replace(CHECKSUM_EXTENSION, '');
    const isOfOneFile =
      subject !== list.name && (ARCHIVE.test(subject) || RULE_FILE.test(subject) || this.#paths.has(subject));
    if (isOfOneFile || CHECKSUM_FILE.test(name) || RULE_COLUMN.test(header[0] ?? '')) return true;
    const isLikeIndex = INDEX_NAME.test(name) || header.some((column) => RULE_COLUMN.test(column));
    if (this.hasRules && isLikeIndex && !FEED_NAME.test(name)) return true;
    // A rule may be named after the family that a feed names too.
    const mayOpenWithRule = !THREAT_COLUMN.test(header[0] ?? '');
    return rows.filter((row) => this.#isAboutOwn(row, mayOpenWithRule)).length * 2 > rows.length;
  }

  #has(path: string): boolean {
    if (!this.#names) {
      const parts = [...this.#paths].map((one) => one.split('/'));
      // An archive that was opened is now a folder.
      const archives = parts.flatMap((one) => one.filter((part) => ARCHIVE.test(part)));
      this.#names = new Set([...this.#paths, ...archives].map(plainName));
    }
    return this.#names.has(plainName(path));
  }

  #isAboutOwn(row: string, mayOpenWithRule: boolean): boolean {
    this.#ruleSet ??= readRuleSet(this.#ruleFiles);
    const { ruleNames, digests } = this.#ruleSet;
    const words = row.split(/[\s,;|"'()*=]+/).filter(Boolean);
    if (mayOpenWithRule && ruleNames.has(words[0] ?? '')) return true;
    // A URL or a domain can end like any file.
    if (!words.some((word) => /[\da-f]{32}$/i.test(word))) return false;
    return words.some(
      (word) =>
        digests.has(word.replace(/^\w+:/, '').toLowerCase()) ||
        (!word.includes('://') && word.includes('.') && (RULE_FILE.test(word) || this.#has(word))) ||
        // The hashes.csv of a MISP feed has the MD5 of each attribute's value, and the event that it is in.
        (word.length === 36 && this.#has(`${word}.json`)),
    );
  }
}
