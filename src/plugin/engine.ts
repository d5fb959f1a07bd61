import type { Content } from '../formats/content.js';
import type { Proposer } from '../formats/file-type/readings.js';
import type { Finding, Redaction } from './finding.js';
import type { ContentSet, Importer } from './importer.js';
import type { OptionSpecs, OptionValue, OptionValues } from './options.js';
import type { ScanRequest } from './request.js';

export const CONTRACT_VERSION = 1;

/** What an engine does. Coverage is `full` when the first five have all examined an executable. */
export const TECHNIQUES = ['signatures', 'feeds', 'static', 'behaviour', 'malware-model', 'unpacking', 'text'] as const;
export type Technique = (typeof TECHNIQUES)[number];

export const SECTIONS = ['codeExtraction', 'promptInjection', 'sensitiveData', 'toolCallAnalysis'] as const;
export type Section = (typeof SECTIONS)[number];

/** What an item is to its parent: a file inside it, its readable text, or code taken out of it. */
export type ChildRole = 'member' | 'text' | 'code';

/** How a child lay in its parent. */
export const ORIGINS = [
  'attachment', // a file attached to a message or a document
  'body', // what a message says
  'code-block', // code that a text quotes
  'decoded', // an encoded string, such as base64, in a text or a script
  'appended', // bytes outside the parent's own structure
] as const;
export type Origin = (typeof ORIGINS)[number];

/** One reading of the submitted content, or of something found inside it: its bytes as one type, in one charset. */
export interface Item extends Content {
  /** In bytes. */
  readonly size: number;
  readonly role: 'submitted' | ChildRole;
  readonly origin: Origin | undefined;
  /** The names of all the members of the archive that holds it, its own too. Empty when the parent gave none. */
  readonly siblings: readonly string[];
  readonly parent: Item | undefined;
  readonly depth: number;
  /** Who says that the bytes have this type. Unless it is `bytes`, they may well not. */
  readonly proposedBy: Proposer;
  /** Every reading of these bytes, this one too. A result shows the type of the first. */
  readonly readings: readonly Item[];
}

/** All that an engine may know of a file above the size limit. */
export type HashedFile = Pick<Item, 'size' | 'hash'>;

export interface Child {
  /** For a payload it is stored like a finding's fields, so do not build it from running text. */
  readonly name: string;
  /** A string is text. Chunks are read only as far as the budget allows. */
  readonly content: string | Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** Default `member`. */
  readonly role?: ChildRole;
  /** What the parent says it is: a media type, or a type's id. It adds a reading. */
  readonly type?: string;
  /** What the parent says its bytes are in. It adds a reading. */
  readonly charset?: string;
  readonly origin?: Origin;
  /** The names of all the parent's members. Give each of them the same list. */
  readonly siblings?: readonly string[];
}

/** Which of the readings that an engine accepts it is given: all, the first of each distinct text, or the first. */
export const SCAN_UNITS = ['reading', 'text', 'item'] as const;
export type ScanUnit = (typeof SCAN_UNITS)[number];

export interface SetupContext<Options> {
  readonly options: Options;
  /** What this engine's importers wrote, oldest first. */
  readonly content: readonly ContentSet[];
  /** The kinds of content that any enabled engine has. */
  readonly importedKinds: readonly string[];
}

export interface ScanContext<Options = OptionValues, State = unknown> {
  readonly options: Options;
  /** What `setup` returned on this thread. */
  readonly state: State;
  readonly request: ScanRequest;
  /** Aborts when the scan's time is up. */
  readonly signal: AbortSignal;
  /** The most bytes that the next child may have. Stop unpacking beyond it. */
  readonly maxChildBytes: number;
  /** Whether the scan's time is up. Unlike `signal`, it also changes during synchronous work. */
  readonly timeIsUp: boolean;
  report(finding: Finding): void;
  /**
   * Has every engine, this one too, scan `child` before it resolves. False means that a budget is spent: the host has
   * recorded that, and wants no more children.
   */
  child(child: Child): Promise<boolean>;
  /** Says that the item, or the named member of it, could not be examined. The scan will not be Clean. */
  incomplete(reason: string, member?: string): void;
  /**
   * Says that unpacking the named member filled `maxChildBytes` and was given up. The scan will not be Clean, and the
   * work is charged to its size budget, so that a nest of bombs does not get that budget once for each.
   */
  tooLarge(member: string): void;
  /** Adds a remark to `coverageNote`, and leaves the verdict alone. */
  note(text: string): void;
  /**
   * Masks `secret` in every excerpt of this scan, whichever engine quotes it. With `redaction`, a placeholder also takes
   * its place in `redactedPayload`: at those spans, and wherever else it stands.
   */
  redact(secret: string, redaction?: Redaction): void;
  /** Keeps this scan out of the cache, because the answer for this item will change with time. */
  doNotCache(): void;
  /** Vouches for the item: findings and gaps in it, and in all that it holds, are dropped. First reading only. */
  trust(reason: string): void;
  /** Adds to a counter of the engine's section, such as `blocksFound`. */
  count(counter: string, amount: number): void;
}

/** An engine that finds nothing of its kind in the item says so, and stays out of `enginesUsed`. */
export type ScanEnd = 'not-applicable' | undefined;

export interface Engine<Options extends OptionValues = OptionValues, State = unknown, Shared = unknown> {
  readonly contract: typeof CONTRACT_VERSION;
  /** Lower-case letters, digits and hyphens. */
  readonly name: string;
  readonly version: string;
  readonly description: string;
  readonly technique?: Technique;
  /** The section of a payload's result that lists this engine's findings. */
  readonly section?: Section;
  /** Default true. When false, the operator has to switch the engine on. */
  readonly enabledByDefault?: boolean;
  /** Default true. False when the same content may get another answer later, as from an outside service. */
  readonly cacheable?: boolean;
  /** Default `reading`. An engine that does the same whatever the type saves time with `text` or `item`. */
  readonly runsPer?: ScanUnit;
  readonly options?: OptionSpecs<Options>;
  readonly importers?: readonly Importer[];
  /** Runs once a host. Each thread gets a structured clone of the result, in which SharedArrayBuffers stay shared. */
  prepare?(context: SetupContext<Options>): Shared | Promise<Shared>;
  /** Runs once a thread. */
  setup?(context: SetupContext<Options> & { readonly shared: Shared }): State | Promise<State>;
  /** A quick test of whether to scan this reading of an item. Default: everything. */
  accepts?(item: Item, request: ScanRequest): boolean;
  /** Throwing marks the engine as failed for this scan. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a scan without a return statement must fit too
  scan(item: Item, context: ScanContext<Options, State>): ScanEnd | void | Promise<ScanEnd | void>;
  /**
   * Takes the place of `scan` for a file above the size limit. An engine without it does not see such a file. One with
   * imported content is also asked about the files in history, where a hash that was not recorded is empty.
   */
  // biome-ignore lint/suspicious/noConfusingVoidType: as for `scan`
  scanHashes?(file: HashedFile, context: ScanContext<Options, State>): ScanEnd | void | Promise<ScanEnd | void>;
}

type KindOf<Value> = Value extends string
  ? string
  : Value extends number
    ? number
    : Value extends boolean
      ? boolean
      : Value extends readonly string[]
        ? readonly string[]
        : Readonly<Record<string, string>>;

/** A default of `false` or `3` does not mean that the option is always that. A union that an author spells out stays. */
type Settable<Value, Whole = Value> = Value extends OptionValue
  ? [Whole] extends [Value]
    ? KindOf<Value>
    : Value
  : never;
type SettableOptions<Options> = { readonly [Name in keyof Options]: Settable<Options[Name]> };

/** Returns `engine` unchanged; it exists so that the types of options and state are inferred. */
export function defineEngine<Options extends OptionValues, State = undefined, Shared = undefined>(
  engine: Omit<Engine<NoInfer<SettableOptions<Options>>, State, Shared>, 'options'> & {
    readonly options?: OptionSpecs<Options>;
  },
): Engine<Options, State, Shared> {
  return engine as Engine<Options, State, Shared>;
}
