import type { Content } from '../content.js';
import { openPdf, type PdfDocument } from './document.js';
import type { DecodeFailure } from './filters.js';
import {
  type Dictionary,
  dictionaryOf,
  forEachDictionary,
  isDrawing,
  listOf,
  Stream,
  textOf,
  type Value,
} from './values.js';

/** What a stream is for. `picture` includes fonts and colour profiles; `drawing` is what pages are described in. */
export type PdfStreamPurpose = 'attachment' | 'form' | 'picture' | 'drawing' | 'other';

export interface PdfStream {
  readonly objectNumber: number;
  readonly purpose: PdfStreamPurpose;
  readonly isImage: boolean;
  /** An attachment's file name. */
  readonly name: string | undefined;
  /** The unpacked bytes. */
  read(maxBytes: number): Buffer | DecodeFailure;
  /** The first of them, at little cost. */
  head(): Buffer | DecodeFailure;
}

export interface PdfScript {
  readonly source: string;
  /** Whether it is the action that opening the document or a page sets off. */
  readonly onOpen: boolean;
  /** Whether it belongs to the whole document. Those run on opening too, and in a form they define its functions. */
  readonly isDocumentLevel: boolean;
}

export interface PdfAction {
  /** The action's type, such as `Launch`, `URI`, `GoToR` or `SubmitForm`. */
  readonly type: string;
  /** The address or file that it names, with any arguments. */
  readonly target: string;
  readonly onOpen: boolean;
}

export interface Pdf {
  /** `opened` means that it is encrypted, but needs no password. */
  readonly encryption: 'none' | 'opened' | 'locked';
  readonly scripts: readonly PdfScript[];
  /** The actions that reach outside the document. */
  readonly actions: readonly PdfAction[];
  readonly streams: readonly PdfStream[];
  /** What could not be read. */
  readonly problems: readonly string[];
}

const MAX_SCRIPT_BYTES = 64 * 1024 * 1024;
const HEAD_RAW_BYTES = 1024;
const MAX_HEAD_BYTES = 4 * 1024 * 1024;
const MAX_TARGET_BYTES = 16 * 1024;
const OUTWARD_ACTIONS = new Set(['Launch', 'URI', 'GoToR', 'GoToE', 'SubmitForm', 'ImportData']);

/** The key that points at a stream tells its purpose. Later rows win. */
const PURPOSE_BY_KEY: readonly (readonly [string, PdfStreamPurpose])[] = [
  ['FontFile', 'picture'],
  ['FontFile2', 'picture'],
  ['FontFile3', 'picture'],
  ['CIDToGIDMap', 'picture'],
  ['CIDSet', 'picture'],
  ['Thumb', 'picture'],
  ['ToUnicode', 'picture'],
  ['Contents', 'drawing'],
  ['CharProcs', 'drawing'],
  ['JS', 'drawing'],
  ['XFA', 'form'],
];

function purposeByOwnKeys(dictionary: Dictionary): PdfStreamPurpose {
  const type = dictionary.get('Type');
  if (type === 'EmbeddedFile') return 'attachment';
  if (dictionary.has('First') || isDrawing(dictionary) || type === 'Metadata' || type === 'CMap') return 'drawing';
  if (type === 'XRef' || dictionary.get('Subtype') === 'Image') return 'picture';
  return ['N', 'FunctionType', 'ShadingType'].some((key) => dictionary.has(key)) ? 'picture' : 'other';
}

/** One pass over every dictionary of a document. Each `seen` set keeps a shared object from being visited twice. */
class Survey {
  readonly #document: PdfDocument;
  readonly #actions: Dictionary[] = [];
  readonly #onOpen = new Set<Dictionary>();
  readonly #seenOnOpen = new Set<number>();
  readonly #documentLevel = new Set<Dictionary>();
  readonly #seenDocumentLevel = new Set<number>();
  readonly #seenAttachments = new Set<number>();
  readonly #seenByKey = new Map(PURPOSE_BY_KEY.map(([key]) => [key, new Set<number>()]));
  readonly #purposes = new Map<Stream, PdfStreamPurpose>();
  readonly #attachmentNames = new Map<Stream, string | undefined>();
  readonly problems: Set<string>;

  constructor(document: PdfDocument) {
    this.#document = document;
    this.problems = new Set(document.problems);
    const visit = (dictionary: Dictionary): void => this.#visit(dictionary);
    for (const { value } of document.objects) forEachDictionary(value, visit);
    for (const trailer of document.trailers) forEachDictionary(trailer, visit);
  }

  #visit(dictionary: Dictionary): void {
    const document = this.#document;
    if (dictionary.has('JS') || OUTWARD_ACTIONS.has(document.resolve(dictionary.get('S')) as string)) {
      this.#actions.push(dictionary);
    }
    if (dictionary.has('OpenAction')) this.#markOnOpen(dictionary.get('OpenAction'));
    if (dictionary.has('AA')) this.#markOnOpen(document.get(dictionary, 'AA', 'O'));
    if (dictionary.has('JavaScript')) this.#markDocumentLevel(dictionary.get('JavaScript'));
    if (dictionary.has('EF')) {
      for (const stream of this.#streamsIn(dictionary.get('EF'), this.#seenAttachments)) {
        this.#attachmentNames.set(stream, this.#fileName(dictionary));
      }
    }
    for (const [key, purpose] of PURPOSE_BY_KEY) {
      if (!dictionary.has(key)) continue;
      for (const stream of this.#streamsIn(dictionary.get(key), this.#seenByKey.get(key) as Set<number>)) {
        if (this.#purposes.get(stream) !== 'form') this.#purposes.set(stream, purpose);
      }
    }
  }

  /** The stream that `value` is, or those that it lists. */
  #streamsIn(value: Value | undefined, seen: Set<number>): Stream[] {
    return this.#document
      .versions(value, seen)
      .flatMap((holder) => (holder instanceof Map ? [...holder.values()] : listOf(holder)))
      .flatMap((entry) => this.#document.versions(entry, seen))
      .filter((entry) => entry instanceof Stream);
  }

  #markOnOpen(first: Value | undefined): void {
    this.#collect(first, ['Next'], this.#onOpen, this.#seenOnOpen);
  }

  #markDocumentLevel(nameTree: Value | undefined): void {
    this.#collect(nameTree, ['Kids', 'Names', 'Next'], this.#documentLevel, this.#seenDocumentLevel);
  }

  /** Adds to `found` every dictionary that `first` is, lists, or leads to through `keys`. */
  #collect(first: Value | undefined, keys: readonly string[], found: Set<Dictionary>, seen: Set<number>): void {
    const pending = first === undefined ? [] : [first];
    while (pending.length > 0) {
      for (const value of this.#document.versions(pending.pop(), seen)) {
        const dictionary = dictionaryOf(value);
        if (dictionary && found.has(dictionary)) continue;
        if (dictionary) found.add(dictionary);
        const following = Array.isArray(value) ? value : keys.flatMap((key) => listOf(dictionary?.get(key)));
        for (const next of following) pending.push(next);
      }
    }
  }

  #shortText(owner: Value | undefined, ...keys: string[]): string | undefined {
    const value = this.#document.get(owner, ...keys);
    return Buffer.isBuffer(value) ? textOf(value.subarray(0, MAX_TARGET_BYTES)) : undefined;
  }

  #fileName(specification: Value | undefined): string | undefined {
    const names = ['UF', 'F', 'DOS', 'Unix'].map((key) => this.#shortText(specification, key));
    return this.#shortText(specification) ?? names.find(Boolean);
  }

  scripts(): PdfScript[] {
    const scripts: PdfScript[] = [];
    const seen = new Set<number>();
    const opensFirst = this.#actions.toSorted((a, b) => Number(this.#onOpen.has(b)) - Number(this.#onOpen.has(a)));
    let bytesLeft = MAX_SCRIPT_BYTES;
    for (const action of opensFirst) {
      for (const value of this.#document.versions(action.get('JS'), seen)) {
        const bytes = value instanceof Stream ? this.#document.decode(value, bytesLeft) : value;
        if (Buffer.isBuffer(bytes)) {
          bytesLeft -= bytes.length;
          scripts.push({
            source: textOf(bytes),
            onOpen: this.#onOpen.has(action),
            isDocumentLevel: this.#documentLevel.has(action),
          });
        } else if (value instanceof Stream) {
          this.problems.add(`a script of the PDF could not be unpacked (${bytes})`);
          if (bytes === 'too-large') return scripts;
        }
      }
    }
    return scripts;
  }

  actions(): PdfAction[] {
    return this.#actions.flatMap((action) => {
      const type = this.#document.get(action, 'S');
      if (typeof type !== 'string' || !OUTWARD_ACTIONS.has(type)) return [];
      const parts = [
        this.#shortText(action, 'URI'),
        this.#fileName(action.get('F')),
        this.#fileName(action.get('Win')),
        this.#shortText(action, 'Win', 'P'),
        this.#fileName(action.get('Unix') ?? action.get('Mac')),
      ];
      return [{ type, target: parts.filter(Boolean).join(' '), onOpen: this.#onOpen.has(action) }];
    });
  }

  streams(): PdfStream[] {
    const document = this.#document;
    return document.objects.flatMap(({ value: stream, nested }): PdfStream[] => {
      if (!(stream instanceof Stream) || stream.raw.length === 0) return [];
      const attached = this.#attachmentNames.has(stream);
      // The stream that holds a nested one is scanned itself.
      if (nested && !attached) return [];
      const ownPurpose = purposeByOwnKeys(stream.dictionary);
      const purpose = attached || ownPurpose === 'attachment' ? 'attachment' : this.#purposes.get(stream);
      return [
        {
          objectNumber: stream.number,
          purpose: purpose ?? ownPurpose,
          isImage: stream.dictionary.get('Subtype') === 'Image',
          name: this.#attachmentNames.get(stream),
          read: (maxBytes) => document.decode(stream, maxBytes),
          head: () => document.decode(stream, MAX_HEAD_BYTES, HEAD_RAW_BYTES),
        },
      ];
    });
  }
}

/** Finds the scripts, outward actions and streams of a PDF. Damage is listed in `problems`; it never throws. */
export function parsePdf(content: Content): Pdf {
  const document = content.parse(openPdf);
  const { encryption } = document;
  const survey = new Survey(document);
  // Names are never encrypted, so a locked document still shows which actions it has.
  if (encryption === 'locked') {
    const actions = survey.actions().map((action) => ({ ...action, target: '' }));
    return { encryption, scripts: [], actions, streams: [], problems: [...survey.problems] };
  }
  const scripts = survey.scripts();
  return { encryption, scripts, actions: survey.actions(), streams: survey.streams(), problems: [...survey.problems] };
}
