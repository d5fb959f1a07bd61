import type { MemberFacts } from '../archive/part.js';
import type { UnpackFailure } from '../inflate.js';

export interface OfficeFile extends Pick<MemberFacts, 'type' | 'origin'> {
  readonly name: string;
  /** Whether it is a file that someone placed in the document, for a reader to open with a click. */
  readonly isPackage?: boolean;
  read(maxBytes: number): Buffer | UnpackFailure;
}

export interface MacroModule {
  readonly name: string;
  readonly source: string;
}

/** Something outside the document, or outside this part of it, that Office loads or runs. */
export interface OfficeLink {
  readonly kind: 'template' | 'object' | 'frame' | 'program' | 'hyperlink' | 'dde' | 'macro-sheet';
  /** An address or a path; for `dde`, the program and its arguments. */
  readonly target: string;
  /** The two halves of a spreadsheet's DDE link. A Word field has none, since nested fields may compute them. */
  readonly dde?: { readonly program: string; readonly topic: string };
}

/** Facts about a document that need no value. */
export type OfficeTrait =
  | 'encrypted'
  | 'macro-sheet' // an Excel 4 macro sheet
  | 'simple-macro-sheet' // one that only shows messages and moves about the workbook
  | 'auto-open-name' // a cell of the workbook that Excel runs on opening or closing it
  | 'indirect-auto-open-name' // the same, but computed, in another workbook, or where Excel's menus cannot show it
  | 'auto-exec-macro' // the macro that Access runs on opening a database
  | 'compiled-only-macros' // compiled VBA that runs by itself, though the source holds no procedure
  | 'self-updating-object' // an RTF object that loads without a click
  | 'equation-overflow'; // an equation whose font name is longer than the editor's buffer

/** What an Office file, or one XML part of it, holds. */
export interface OfficeDocument {
  readonly embedded: readonly OfficeFile[];
  readonly modules: readonly MacroModule[];
  /** The formulas of Excel 4 macro sheets. Those of a binary workbook keep only their strings and main functions. */
  readonly formulas: readonly string[];
  readonly links: readonly OfficeLink[];
  readonly traits: ReadonlySet<OfficeTrait>;
  /** What could not be read. */
  readonly problems: ReadonlySet<string>;
  /** Extracts the text, hidden text included. */
  readText(): string;
}

/** An `OfficeDocument` while the readers of each format fill it in. */
export class OfficeFacts implements OfficeDocument {
  readonly embedded: OfficeFile[] = [];
  readonly modules: MacroModule[] = [];
  readonly formulas: string[] = [];
  readonly links: OfficeLink[] = [];
  readonly traits = new Set<OfficeTrait>();
  readonly textSources: (() => string)[] = [];

  constructor(readonly problems = new Set<string>()) {}

  embed(name: string, bytes: Buffer, facts?: Omit<OfficeFile, 'name' | 'read'>): void {
    if (bytes.length > 0) this.embedded.push({ name, ...facts, read: () => bytes });
  }

  addDdeLink(program: string, topic: string): void {
    this.links.push({ kind: 'dde', target: `${program} ${topic}`, dde: { program, topic } });
  }

  readText(): string {
    const texts = this.textSources.map((source) => source().trim());
    return texts.filter(Boolean).join('\n\n');
  }
}
