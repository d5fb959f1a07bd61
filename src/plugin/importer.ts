import type { OptionValues } from './options.js';

/** One file handed to `sallyport import`. Folders and archives have been opened, and gzip undone. */
export interface SourceFile {
  /** Its path within the import, with forward slashes. */
  readonly name: string;
  /** Where to read it. */
  readonly path: string;
  readonly size: number;
  /** Its first 64 KB. For a small file that is all of it, and cheaper than `path` when an archive holds thousands. */
  head(): Buffer;
}

export interface ImportProblem {
  readonly file: string;
  readonly line?: number;
  readonly message: string;
}

export interface ImportReport {
  /** How many rules, hashes, advisories or models were taken. */
  readonly entries: number;
  /** What could not be read. The rest is still imported. */
  readonly problems?: readonly ImportProblem[];
  /** Entries of kinds that the engine does not use, counted by kind. */
  readonly skipped?: { readonly [kind: string]: number };
  /** Lines for the operator to read, such as the version of what was taken. */
  readonly notes?: readonly string[];
}

export interface ImportContext {
  /** The engine's options, as the operator set them. */
  readonly options: OptionValues;
  /** The directory of the set that this one replaces. Hard-link what has not changed from it, and never write there. */
  readonly replaces?: string;
}

/** Turns an operator's files into the form that an engine loads. */
export interface Importer {
  /** Names this sort of content, such as `yara-rules`. */
  readonly kind: string;
  /** The kind that took these files in an earlier version. Bundles and commands that name it still reach this one. */
  readonly formerKind?: string;
  readonly description: string;
  /** Picks the files that are of this kind, by their content. `forced` is true when the operator named the kind. */
  claim(files: readonly SourceFile[], forced: boolean): readonly SourceFile[] | Promise<readonly SourceFile[]>;
  /** Writes into the empty `directory`. Throwing refuses the whole import. */
  convert(
    files: readonly SourceFile[],
    directory: string,
    context: ImportContext,
  ): ImportReport | Promise<ImportReport>;
}

/** What one `convert` wrote. It never changes, and later versions of the engine must still read it. */
export interface ContentSet {
  /** The name shown by `sallyport content list`. */
  readonly name: string;
  readonly kind: string;
  readonly directory: string;
}
