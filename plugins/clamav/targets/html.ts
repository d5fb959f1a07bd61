// Normalised HTML, which signatures of target 3 are written against. This is no HTML parser: it does what clamscan is
// seen to do, oddities included, because signatures are cut from that output.
import { isSpace, lower, SPACE } from './ascii.js';
import { ByteSink } from './byte-sink.js';
import { copyReference } from './html-entities.js';
import { END, HtmlInput } from './html-input.js';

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
const MAX_NAME_CHARS = 16;
const MAX_VALUE_BYTES = 1024;
/** Full stops in UTF-8 and Big5. */
const FULL_STOPS = new Set([0xe38082, 0xefbc8e, 0xefb992, 0xa143, 0xa144, 0xa14f]);
/** The attribute of each tag that is kept as text. */
const ADDRESSES = new Map([
  ['a', 'href'],
  ['img', 'src'],
]);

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
    this.#text = new ByteSink(page.length >> 1);
  }

  run(): NormalisedHtml {
    const input = this.#input;
    for (let byte = input.peek(); byte !== END; byte = input.peek()) {
      if ((byte >= 0x80 || this.#heldInText !== 0) && this.#holdInText(byte)) continue;
      input.at++;
      if (byte === LESS) {
        this.#separateText();
        this.#tag();
      } else if (byte === AMPERSAND) {
        this.#separateText();
        copyReference(input, this.#markup);
      } else if (isSpace(byte)) {
        this.#separateText();
        this.#space();
      } else if (this.#inside) {
        this.#markup.add(byte === APOSTROPHE ? QUOTE : lower(byte));
        this.#markup.addInLowerCase(input.bytes, input.at, input.skipPlain());
      } else if (byte < SPACE) {
        this.#markup.add(byte);
        this.#separateText();
      } else {
        const start = input.at - 1;
        this.#markup.addInLowerCase(input.bytes, start, input.skipPlain());
        this.#text.addInLowerCase(input.bytes, start, input.at);
        this.#textEndsInSpace = false;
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

  #space(): void {
    if (this.#input.skipSpace() !== END && !this.#inside) this.#markup.add(SPACE);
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

  /** Copies a name, and returns how it starts. */
  #name(stop: number): string {
    const input = this.#input;
    let name = '';
    for (let byte = input.peek(); byte !== END && byte !== GREATER && byte !== stop; byte = input.peek()) {
      if (isSpace(byte)) break;
      this.#markup.add(lower(byte));
      if (name.length < MAX_NAME_CHARS) name += String.fromCharCode(lower(byte));
      input.at++;
    }
    return name;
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
    const name = this.#name(END);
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
      const name = this.#name(EQUALS);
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
        if (!isWanted) this.#markup.addInLowerCase(input.bytes, input.at, input.skipPlain());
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
