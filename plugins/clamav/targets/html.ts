// Normalised HTML, which signatures of target 3 are written against. This is no HTML parser: it does what clamscan is
// seen to do, oddities included, because signatures are cut from that output.
import { byteTable, isSpace, lower, SPACE } from './ascii.js';
import { ByteSink } from './byte-sink.js';
import { copyReference } from './html-entities.js';
import { CARRIAGE_RETURN, END, HtmlInput } from './html-input.js';

export interface NormalisedHtml {
  /** Lower case, with little white space, references decoded and comments removed. */
  readonly noComment: Buffer;
  /** The text, and the addresses of links and pictures. */
  readonly noTags: Buffer;
  /** The source of each script, with its end tag. */
  readonly scripts: readonly Buffer[];
  /** Each data: URI as it is written, from its media type on. */
  readonly dataUris: readonly Buffer[];
}

const BANG = 0x21;
const QUOTE = 0x22;
const PERCENT = 0x25;
const AMPERSAND = 0x26;
const APOSTROPHE = 0x27;
const COMMA = 0x2c;
const DOT = 0x2e;
const SLASH = 0x2f;
const LESS = 0x3c;
const EQUALS = 0x3d;
const GREATER = 0x3e;
const UNQUOTED = 0;
const MAX_VALUE_BYTES = 1024;
/** Full stops in UTF-8 and Big5. */
const FULL_STOPS = new Set([0xe38082, 0xefbc8e, 0xefb992, 0xa143, 0xa144, 0xa14f]);
/** The attribute of each tag that is kept as text. */
const ADDRESSES = new Map([
  ['a', 'href'],
  ['img', 'src'],
]);

const ADDRESS_ATTRIBUTES = [...ADDRESSES.values()];
/** The tags that change anything. */
const TAGS = [...ADDRESSES.keys(), 'script', '/script', 'style', '/style'];

// What the bytes of a run become. Zero ends the run.
const inLowerCaseUntil = (ends: (byte: number) => boolean): Uint8Array =>
  byteTable((byte) => (byte === CARRIAGE_RETURN ? byte : ends(byte) ? 0 : lower(byte)));
const endsText = (byte: number): boolean => byte === LESS || byte === AMPERSAND || byte >= 0x80;
const IN_TAG_NAME = inLowerCaseUntil((byte) => isSpace(byte) || byte === GREATER);
const IN_ATTRIBUTE_NAME = inLowerCaseUntil((byte) => isSpace(byte) || byte === GREATER || byte === EQUALS);
const IN_VALUE = byteTable((byte) =>
  byte <= SPACE || endsText(byte) || Buffer.from(`>"'=`).includes(byte) ? 0 : lower(byte),
);
const IN_TEXT = byteTable((byte) => {
  if (isSpace(byte)) return byte === CARRIAGE_RETURN ? byte : SPACE;
  return byte < SPACE || endsText(byte) ? 0 : lower(byte);
});
const IN_CODE = byteTable((byte) => {
  if (isSpace(byte)) return CARRIAGE_RETURN;
  return endsText(byte) ? 0 : byte === APOSTROPHE ? QUOTE : lower(byte);
});

class HtmlNormaliser {
  readonly #input: HtmlInput;
  readonly #markup: ByteSink;
  readonly #text: ByteSink;
  readonly #value = new ByteSink(MAX_VALUE_BYTES);
  readonly #scripts: Buffer[] = [];
  readonly #dataUris: Buffer[] = [];
  #inside: 'script' | 'style' | undefined;
  #scriptStart = 0;
  #textEndsInSpace = false;
  /** Up to three bytes outside ASCII that are held back, in case they spell a full stop. */
  #heldInText = 0;
  #heldInValue = 0;

  constructor(page: Buffer) {
    this.#input = new HtmlInput(page);
    this.#markup = new ByteSink(page.length);
    this.#text = new ByteSink(page.length);
  }

  run(): NormalisedHtml {
    const input = this.#input;
    for (let byte = input.peek(); byte !== END; byte = input.peek()) {
      if ((byte >= 0x80 || this.#heldInText !== 0) && this.#holdInText(byte)) continue;
      if (this.#inside && IN_CODE[byte] !== 0) input.copy(IN_CODE, this.#markup);
      else if (IN_TEXT[byte] !== 0) this.#copyText();
      else {
        input.at++;
        this.#separateText();
        if (byte === LESS) this.#tag();
        else if (byte === AMPERSAND) copyReference(input, this.#markup);
        else this.#markup.add(byte);
      }
    }
    this.#leave();
    return {
      noComment: this.#markup.bytes,
      noTags: this.#text.bytes,
      scripts: this.#scripts,
      dataUris: this.#dataUris,
    };
  }

  #separateText(): void {
    if (this.#textEndsInSpace || this.#inside) return;
    this.#text.add(SPACE);
    this.#textEndsInSpace = true;
  }

  /** Words, and one space for each run of white space. */
  #copyText(): void {
    const input = this.#input;
    const { bytes } = input;
    const markup = this.#markup.reserve(bytes.length - input.at);
    const text = this.#text.reserve(bytes.length - input.at);
    let { at } = input;
    let markupLength = this.#markup.length;
    let textLength = this.#text.length;
    // Bits in place of branches, which the ends of words would defeat.
    let isInSpace = 0;
    let textEndsInSpace = +this.#textEndsInSpace;
    for (; at < bytes.length; at++) {
      const byte = IN_TEXT[bytes[at] as number] as number;
      if (byte === 0) break;
      if (byte === CARRIAGE_RETURN) continue;
      const isBlank = +(byte === SPACE);
      markup[markupLength] = byte;
      markupLength += 1 - (isBlank & isInSpace);
      text[textLength] = byte;
      textLength += 1 - (isBlank & textEndsInSpace);
      isInSpace = isBlank;
      textEndsInSpace = isBlank;
    }
    input.at = at;
    // The markup does not end in white space.
    this.#markup.length = markupLength - (at === bytes.length ? isInSpace : 0);
    this.#text.length = textLength;
    this.#textEndsInSpace = textEndsInSpace === 1;
  }

  #leave(): void {
    if (this.#inside === 'script') this.#scripts.push(this.#input.source.subarray(this.#scriptStart, this.#input.at));
    this.#inside = undefined;
  }

  #addHeld(held: number, sink: ByteSink): void {
    if (held > 0xffff) sink.add(held >> 16);
    if (held > 0xff) sink.add((held >> 8) & 0xff);
    sink.add(held & 0xff);
  }

  /** True when it used the byte up. */
  #holdInText(byte: number): boolean {
    const held = this.#heldInText;
    if (held !== 0 && (byte < 0x80 || held > 0xffff)) {
      this.#heldInText = 0;
      const takesByte = held <= 0xff && FULL_STOPS.has((held << 8) | byte);
      if (takesByte || FULL_STOPS.has(held)) {
        for (const sink of [this.#markup, this.#text]) sink.addText(takesByte ? '.\0' : '.');
      } else {
        this.#addHeld(held, this.#markup);
        // The text gets the last byte but one twice, and never the last.
        if (held > 0xff) this.#addHeld(held >> 8, this.#text);
        this.#text.add((held >> 8) & 0xff);
      }
      if (takesByte) {
        this.#input.at++;
        return true;
      }
    }
    if (byte < 0x80) return false;
    this.#heldInText = (this.#heldInText << 8) | byte;
    this.#input.at++;
    return true;
  }

  /** Copies a name, and returns it if it is among the `known`. */
  #name(table: Uint8Array, known: readonly string[]): string | undefined {
    const start = this.#markup.length;
    this.#input.copy(table, this.#markup);
    for (const name of known) if (this.#markup.hasOnly(name, start)) return name;
    return undefined;
  }

  /** It is kept, and an end tag in it does not count. */
  #commentInScript(): void {
    const input = this.#input;
    for (let byte = input.skipSpace(); byte !== END; byte = input.skipSpace()) {
      this.#markup.add(byte === APOSTROPHE ? QUOTE : lower(byte));
      input.at++;
      if (byte === GREATER) return;
    }
  }

  #tag(): void {
    const input = this.#input;
    const first = input.skipSpace();
    if (first === BANG && !this.#inside) {
      // A comment ends at the first ">", dashes or not.
      input.at = input.bytes.indexOf(GREATER, input.at) + 1 || input.bytes.length;
      input.skipSpace();
      return;
    }
    this.#markup.add(LESS);
    if (this.#inside && first !== SLASH) {
      if (first !== END) this.#markup.add(lower(first));
      input.at++;
      if (first === BANG) this.#commentInScript();
      return;
    }
    const name = this.#name(IN_TAG_NAME, TAGS) ?? '';
    const isClosed = input.peek() === GREATER;
    if (input.peek() === END) return;
    if (this.#inside && !isClosed) input.at++;
    const address = this.#inside && !isClosed ? undefined : this.#attributes(ADDRESSES.get(name));
    if (address === END) return;

    const end = input.at;
    input.skipSpace();
    if (name === '/script' || (name === '/style' && this.#inside === 'style')) this.#leave();
    else if ((name === 'script' || name === 'style') && !this.#inside) {
      this.#inside = name;
      this.#scriptStart = end;
    } else if (address) {
      this.#separateText();
      this.#text.addText(`${address} `);
    }
  }

  /** Copies the rest of a tag. Returns the first value of the attribute `wanted`, or END if the tag never closes. */
  #attributes(wanted: string | undefined): string | undefined | typeof END {
    const input = this.#input;
    let found: string | undefined;
    let isSeparate = true;
    for (let byte = input.skipSpace(); byte !== GREATER; byte = input.skipSpace()) {
      if (byte === END) return END;
      if (isSeparate && byte !== EQUALS) this.#markup.add(SPACE);
      const name = this.#name(IN_ATTRIBUTE_NAME, ADDRESS_ATTRIBUTES) ?? '';
      isSeparate = true;
      this.#value.length = 0;
      if (input.skipSpace() === EQUALS) {
        input.at++;
        this.#markup.add(EQUALS);
        input.skipSpace();
        isSeparate = this.#attributeValue(name === wanted);
      }
      if (name === wanted && found === undefined) {
        const value = this.#value.bytes.toString('latin1', 0, MAX_VALUE_BYTES);
        found = (value.startsWith('"') ? value.slice(1, -1) : value).split('\0', 1)[0];
      }
    }
    input.at++;
    this.#markup.add(GREATER);
    return found;
  }

  /** False when it was a data: URI, after which no space is written. */
  #attributeValue(isWanted: boolean): boolean {
    const input = this.#input;
    const value = this.#value;
    let quote = UNQUOTED;
    for (let byte = input.peek(); byte !== END; byte = input.peek()) {
      const isQuote = byte === QUOTE || byte === APOSTROPHE;
      if (value.length === (quote === UNQUOTED ? 0 : 1) && this.#heldInValue === 0 && input.has('data:'))
        return !this.#skipDataUri(quote);
      if (quote === UNQUOTED && (byte === GREATER || isSpace(byte))) break;
      input.at++;
      if (byte === AMPERSAND) {
        copyReference(input, this.#markup, value);
      } else if (isQuote) {
        this.#markup.add(QUOTE);
        value.add(QUOTE);
        if (byte === quote) break;
        if (value.length === 1) quote = byte;
      } else if (byte === GREATER || isSpace(byte)) {
        // These end the quoting, though not the value.
        this.#markup.add(byte === GREATER ? byte : SPACE);
        value.add(byte === GREATER ? byte : SPACE);
        input.skipSpace();
        quote = UNQUOTED;
      } else if ((byte < 0x80 && this.#heldInValue === 0) || !this.#holdInValue(byte)) {
        this.#markup.add(lower(byte));
        value.add(byte);
        if (!isWanted) input.copy(IN_VALUE, this.#markup);
      }
    }
    return true;
  }

  /** True when it used the byte up. */
  #holdInValue(byte: number): boolean {
    const held = this.#heldInValue;
    if (held !== 0 && (byte < 0x80 || held > 0xffff)) {
      this.#heldInValue = 0;
      const takesByte = held <= 0xff && FULL_STOPS.has((held << 8) | byte);
      const kept = takesByte || FULL_STOPS.has(held) ? DOT : held;
      this.#addHeld(kept, this.#markup);
      this.#addHeld(kept, this.#value);
      if (takesByte) return true;
    }
    if (byte >= 0x80) this.#heldInValue = (this.#heldInValue << 8) | byte;
    return byte >= 0x80;
  }

  /** What it holds is scanned as a file of its own. False when it ends before its data. */
  #skipDataUri(quote: number): boolean {
    const input = this.#input;
    this.#markup.addText('data');
    this.#value.length = 0;
    const start = input.at + 'data:'.length;
    let end = start;
    let isInData = false;
    for (let byte = input.peek(); byte !== END; byte = input.peek()) {
      const endsTag = byte === GREATER && (!isInData || quote === UNQUOTED);
      const isEnd = endsTag || (quote === UNQUOTED ? isSpace(byte) : byte === quote);
      if (!isEnd || isInData || byte === quote) input.at++;
      if (isEnd && quote !== UNQUOTED) this.#markup.add(QUOTE);
      if (isEnd) break;
      if (byte === AMPERSAND && isInData) copyReference(input, this.#markup);
      else if (byte === PERCENT && isInData) input.at += 2;
      isInData ||= byte === COMMA;
      end = input.at;
    }
    if (isInData) this.#dataUris.push(input.source.subarray(start, end));
    return isInData;
  }
}

export const normaliseHtml = (page: Buffer): NormalisedHtml => new HtmlNormaliser(page).run();
