// Stores the signatures of one database, and accounts for all that it leaves out.
import { writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { ImportProblem } from 'sallyport/plugin';
import { clamavKindOf } from '#detection';
import { eachLine } from '#formats';
import { parseIgnored } from '../ignore-list.js';
import { NOT_UNDERSTOOD } from '../levels.js';
import { FORMAT, type Group, MANIFEST_FILE, type Manifest, type Release } from '../store/layout.js';
import { GroupWriter } from './group-writer.js';

const MAX_LINE_LENGTH = 1024 * 1024;
const MAX_PROBLEMS = 100;
const MAX_IGNORED = 1_000_000;
const MAX_QUOTED_CHARS = 80;
const NO_SIGNATURES = /^copying$|\.cfg$/i;
/** Lines are read as Latin-1, so that a pattern keeps its bytes. Files that were joined have a mark in the middle. */
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

/** Without the blanks around it. `trim` would also take the byte 0xa0. */
function bare(line: string): string {
  let start = line.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
  let end = line.length;
  while (line.charCodeAt(start) <= 32) start++;
  while (end > start && line.charCodeAt(end - 1) <= 32) end--;
  return line.slice(start, end);
}

export class DatabaseWriter {
  readonly #directory: string;
  readonly #groups = new Map<Group, GroupWriter>();
  readonly #ignored = new Set<string>();
  readonly #skipped: Record<string, number> = {};
  readonly #problems: ImportProblem[] = [];

  constructor(directory: string) {
    this.#directory = directory;
  }

  async addFile(file: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const { kind, isPua } = clamavKindOf(file) ?? {};
    // A bytecode signature is a whole file.
    if (kind === undefined || kind === 'bytecode') {
      for await (const _chunk of chunks);
      if (!NO_SIGNATURES.test(posix.basename(file))) this.#skip(kind ?? 'file of another kind');
      return;
    }
    let number = 0;
    const addLine = (raw: string): void => {
      number++;
      const line = bare(raw);
      if (line === '' || line.startsWith('#')) return;
      let reason: string | undefined;
      if (raw.length === MAX_LINE_LENGTH) reason = NOT_UNDERSTOOD;
      else reason = kind === 'ign' ? this.#ignore(line) : this.#group(isPua ? 'pua' : 'standard').add(kind, line);
      if (reason === undefined) return;
      this.#skip(reason);
      if (reason === NOT_UNDERSTOOD && this.#problems.length < MAX_PROBLEMS) {
        this.#problems.push({ file, line: number, message: `Not understood: ${line.slice(0, MAX_QUOTED_CHARS)}` });
      }
    };
    await eachLine(chunks, MAX_LINE_LENGTH, addLine, 'latin1');
  }

  finish(release: Release | undefined): void {
    const groups: Manifest['groups'] = {};
    for (const [name, group] of this.#groups) groups[name] = group.finish();
    const manifest: Manifest = {
      format: FORMAT,
      release,
      groups,
      ignored: [...this.#ignored],
      skipped: this.#skipped,
      problems: this.#problems,
    };
    writeFileSync(join(this.#directory, MANIFEST_FILE), JSON.stringify(manifest));
  }

  close(): void {
    for (const group of this.#groups.values()) group.close();
  }

  #group(name: Group): GroupWriter {
    const group = this.#groups.get(name) ?? new GroupWriter(join(this.#directory, name));
    this.#groups.set(name, group);
    return group;
  }

  #ignore(line: string): string | undefined {
    const entry = parseIgnored(line);
    if (entry === undefined) return NOT_UNDERSTOOD;
    if (this.#ignored.add(entry).size > MAX_IGNORED) throw new Error('A database ignores at most a million names');
    return undefined;
  }

  #skip(reason: string): void {
    this.#skipped[reason] = (this.#skipped[reason] ?? 0) + 1;
  }
}
