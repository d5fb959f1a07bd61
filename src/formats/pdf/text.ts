import type { Content } from '../content.js';
import { openPdf, type PdfDocument } from './document.js';
import { type Font, readFont, type TextBudget } from './font.js';
import { isSpace, Lexer } from './lexer.js';
import { TextLayout } from './text-layout.js';
import {
  type Dictionary,
  forEachDictionary,
  isDrawing,
  Keyword,
  listOf,
  numberOr,
  Stream,
  textOf,
  type Value,
} from './values.js';

export interface PdfText {
  /** The pages' text, visible or not, then that of notes, form fields, bookmarks and the document's properties. */
  readonly text: string;
  /** How many characters are in fonts that do not say what their glyphs mean. */
  readonly unreadableCharacters: number;
  /** False when a page could not be unpacked, or a limit was reached. */
  readonly complete: boolean;
}

/** Bytes of page content and fonts, and characters of text, that one document may take. */
const MAX_WORK = 512 * 1024 * 1024;
const MAX_TEXT_CHARACTERS = 32 * 1024 * 1024;
const MAX_STREAM_BYTES = 128 * 1024 * 1024;
const MAX_VALUES_PER_OPERATOR = 1_000_000;
const MAX_FORM_DEPTH = 32;
const MAX_PARENT_HOPS = 64;
const MAX_OPERANDS = 8;
const NEWLINE = Buffer.from('\n');
/** Keys whose strings people read: notes, field values, bookmarks, replacement text and properties. */
const PROSE_KEYS = ['Contents', 'RC', 'V', 'TU', 'Title', 'Subject', 'Keywords', 'Author', 'Alt', 'ActualText', 'Desc'];

class TextReader implements TextBudget {
  complete = true;
  unreadable = 0;
  readonly pieces: string[] = [];
  readonly #document: PdfDocument;
  readonly #fonts = new Map<Value, Font>();
  readonly #read = new Set<Value>();
  readonly #notes = new Set<string>();
  #workLeft = MAX_WORK;
  #charactersLeft = MAX_TEXT_CHARACTERS;

  constructor(document: PdfDocument) {
    this.#document = document;
    for (const trailer of document.trailers) this.#readPageTree(document.get(trailer, 'Root', 'Pages'));
    // What the page tree does not lead to is text too: replaced pages, and the appearances of annotations.
    for (const { value } of document.objects) {
      if (value instanceof Map && value.has('Contents')) this.#readPage(value);
    }
    for (const { value, nested } of document.objects) {
      if (nested) continue;
      if (value instanceof Stream && isDrawing(value.dictionary)) this.#readStreams([value], value, 0);
      forEachDictionary(value, (dictionary) => this.#readNotes(dictionary, PROSE_KEYS));
    }
    for (const trailer of document.trailers) {
      const properties = document.get(trailer, 'Info');
      if (properties instanceof Map && this.#isNew(properties)) this.#readNotes(properties, properties.keys());
      this.#readMetadata(document.get(trailer, 'Root', 'Metadata'));
    }
    for (const note of this.#notes) this.pieces.push(note);
  }

  spend(amount: number): boolean {
    this.#workLeft -= amount;
    if (this.#workLeft < 0) this.complete = false;
    return this.#workLeft >= 0;
  }

  decode(stream: Stream): Buffer | undefined {
    if (this.#workLeft <= 0) return undefined;
    const data = this.#document.decode(stream, MAX_STREAM_BYTES);
    if (typeof data !== 'string') return this.spend(data.length) ? data : undefined;
    if (data === 'too-large') this.spend(MAX_STREAM_BYTES);
    this.complete = false;
    return undefined;
  }

  readonly #spendCharacters = (count: number): boolean => {
    this.#charactersLeft -= count;
    if (this.#charactersLeft < 0) this.spend(MAX_WORK);
    return this.#charactersLeft >= 0;
  };

  #isNew(value: Value): boolean {
    return this.#read.size < this.#read.add(value).size;
  }

  #readPageTree(root: Value | undefined): void {
    const pending = [root];
    while (pending.length > 0) {
      const node = this.#document.resolve(pending.pop());
      if (!(node instanceof Map)) continue;
      const kids = this.#document.get(node, 'Kids');
      if (!Array.isArray(kids)) this.#readPage(node);
      else if (this.#isNew(kids)) for (const kid of kids.toReversed()) pending.push(kid);
    }
  }

  #readPage(page: Dictionary): void {
    const document = this.#document;
    const contents = document.get(page, 'Contents');
    if (contents === undefined || (Array.isArray(contents) && !this.#isNew(contents))) return;
    let owner: Value | undefined = page;
    for (let hops = 0; hops < MAX_PARENT_HOPS && owner && !document.get(owner, 'Resources'); hops++) {
      owner = document.get(owner, 'Parent');
    }
    this.#readStreams(listOf(contents).map(document.resolve), owner, 0);
  }

  /** A stream is read once however often it is drawn, which keeps the work linear. */
  #readStreams(streams: (Value | undefined)[], owner: Value | undefined, depth: number): void {
    const parts = streams.flatMap((stream) =>
      stream instanceof Stream && this.#isNew(stream) ? [this.decode(stream) ?? NEWLINE, NEWLINE] : [],
    );
    const content = parts.length === 2 ? (parts[0] as Buffer) : Buffer.concat(parts);
    if (!content.includes('T') && !content.includes('Do')) return;
    const layout = new TextLayout(this.#spendCharacters);
    const forms = this.#interpret(content, this.#document.get(owner, 'Resources'), layout);
    this.unreadable += layout.unreadable;
    if (layout.text.trim() !== '') this.pieces.push(layout.text.trim());
    for (const form of depth < MAX_FORM_DEPTH ? forms : []) {
      this.#readStreams([form], form.dictionary.has('Resources') ? form : owner, depth + 1);
    }
  }

  /** Returns the forms that the content draws. */
  #interpret(content: Buffer, resources: Value | undefined, layout: TextLayout): Set<Stream> {
    const document = this.#document;
    const forms = new Set<Stream>();
    const lexer = new Lexer(content, 0, MAX_VALUES_PER_OPERATOR);
    let operands: Value[] = [];
    for (let token = lexer.next(); token !== undefined; token = lexer.next()) {
      if (!(token instanceof Keyword)) {
        if (operands.push(token) > MAX_OPERANDS) operands.shift();
        continue;
      }
      const name = typeof operands[0] === 'string' ? operands[0] : '';
      if (token.word === 'Tf') {
        layout.setFont(this.#font(document.get(resources, 'Font', name)), numberOr(operands[1], 1));
      } else if (token.word === 'Do') {
        const form = document.get(resources, 'XObject', name);
        if (form instanceof Stream && document.get(form, 'Subtype') === 'Form') forms.add(form);
      } else if (token.word === 'ID') lexer.position = endOfInlineImage(content, lexer.position);
      else layout.apply(token.word, operands);
      operands = [];
      lexer.values = 0;
    }
    if (lexer.position < content.length) this.complete = false;
    return forms;
  }

  #font(dictionary: Value | undefined): Font | undefined {
    if (!(dictionary instanceof Map) || this.#workLeft <= 0) return undefined;
    if (!this.#fonts.has(dictionary)) this.#fonts.set(dictionary, readFont(this.#document, dictionary, this));
    return this.#fonts.get(dictionary);
  }

  #addNote(note: string): void {
    if (note.length > 1 && this.#spendCharacters(note.length)) this.#notes.add(note);
  }

  #readNotes(dictionary: Dictionary, keys: Iterable<string>): void {
    // A signature keeps its binary value under `Contents`.
    if (dictionary.has('ByteRange')) return;
    for (const key of keys) {
      const value = this.#document.resolve(dictionary.get(key));
      if (Buffer.isBuffer(value) && this.#charactersLeft > 0) this.#addNote(textOf(value));
    }
  }

  #readMetadata(stream: Value | undefined): void {
    if (!(stream instanceof Stream) || !this.#isNew(stream)) return;
    const xml = this.decode(stream)?.toString() ?? '';
    for (const [, value = ''] of xml.matchAll(/<rdf:li[^<>]*>([^<]*)/g)) this.#addNote(value.trim());
  }
}

function endOfInlineImage(content: Buffer, start: number): number {
  for (let at = content.indexOf('EI', start); at >= 0; at = content.indexOf('EI', at + 2)) {
    const isWord = (isSpace(content[at - 1]) || content[at - 1] === 0x3e) && isSpace(content[at + 2] ?? 0);
    if (isWord && content.subarray(at, at + 10).every((byte) => byte < 0x7f && byte >= 0x09)) return at + 2;
  }
  return content.length;
}

/** Everything in a PDF that a person or a language model could read. */
export function parsePdfText(content: Content): PdfText {
  const document = content.parse(openPdf);
  if (document.encryption === 'locked') return { text: '', unreadableCharacters: 0, complete: false };
  const reader = new TextReader(document);
  return { text: reader.pieces.join('\n\n'), unreadableCharacters: reader.unreadable, complete: reader.complete };
}
