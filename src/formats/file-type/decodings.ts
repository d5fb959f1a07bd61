// The texts that some bytes stand for: one for each charset that is declared for them, and the one that a program sees
// which heeds no declaration. So a false declaration hides nothing from an interpreter.
import { isUtf8 } from 'node:buffer';
import { decodeText, knownCharset, markedCharset, withoutMark } from '../encoding.js';
import { HEAD_BYTES, isControl } from './text-shape.js';

/** What browsers and Windows take a text for that declares nothing and is not UTF-8. */
const LEGACY_CHARSET = 'windows-1252';
/** Browsers look this far for a declaration. */
const DECLARATION_BYTES = 1024;
const MIN_ASCII_SHARE_OF_UNMARKED_UTF16 = 0.7;
const ESCAPE = 0x1b;

const WIDE_CHARSET = /^(?:utf.?(?:16|32)|ucs.?[24]|iso.?10646.?ucs|(?:cs)?unicode(?:f[ef]{3})?$)/;
const SPELLED_IN_ASCII = /utf.?7|2022/;
const OTHER_ALPHABET = /[\u0370-\u1cff\u2500-\uffff]/;
const UTF8_WORDS = /(?:[\u0080-\ufffc] ?){12}/;
/** Senders state these whatever they send. */
const DEFAULT_CHARSET = /^(?:utf.?8|(?:us.?)?ascii|iso.?8859.1|latin.?1|(?:windows|cp).?1252)$/;
const DECLARATION = /(?:<meta\s[^<>]{0,200}?charset|<\?xml\s[^<>]{0,200}?encoding) ?= ?["']?([\w.:-]{1,40})/i;
/** Words in the Latin alphabet have a lone accented letter here and there. Another one, misread, leaves a row of them. */
const MISREAD_RUN = /(?:[\u0080-\u02ff\u2010-\u2122\ufffd][\0-\x7f]?[^a-z\u0080-\uffff]?){8,32}/g;
const MIN_MISREAD_CHARACTERS = 5;
/** What a text that is not wide has plenty of, when it is read as if it were. */
const NO_LETTER = /[\ue000-\uf8ff\ufffd]/g;
const MAX_NO_LETTER_SHARE = 0.08;
/** ISO 2022 spells other alphabets in ASCII, after one of these escapes. */
const ISO_2022_ESCAPES = ['\x1b$A', '\x1b$(', '\x1b$)', '\x1b$*'];

/** Whether ASCII takes more than a byte a character. */
export const isWideCharset = (charset: string): boolean => WIDE_CHARSET.test(charset);

/** Bytes as characters, decoded when first asked for. Readings that show the same characters share one. */
export class Decoding {
  readonly charset: string;
  readonly isWide: boolean;
  readonly bytes: Buffer;
  /** It shows no word that another does not, but an interpreter sees a quote or a bar where that has half a letter. */
  isOnlyForScripts = false;
  #text: string | undefined;
  #withoutNuls: Decoding | undefined;

  constructor(bytes: Buffer, charset: string, text?: string) {
    this.bytes = bytes;
    this.charset = charset;
    this.isWide = charset !== 'utf-8' && isWideCharset(charset);
    this.#text = text;
  }

  get text(): string {
    this.#text ??= decodeText(this.bytes, this.charset);
    return this.#text;
  }

  /** Interpreters and browsers skip NULs, so one inside a word must not hide it. */
  get withoutNuls(): Decoding {
    this.#withoutNuls ??=
      this.bytes.includes(0) && this.text.includes('\0')
        ? new Decoding(this.bytes, this.charset, this.text.replaceAll('\0', ''))
        : this;
    return this.#withoutNuls;
  }
}

function unmarkedUtf16(bytes: Buffer): string | undefined {
  const pairs = Math.min(bytes.length, HEAD_BYTES) >> 1;
  const firstNul = bytes.indexOf(0);
  if (pairs < 4 || firstNul < 0 || firstNul >= HEAD_BYTES) return undefined;
  let little = 0;
  let big = 0;
  for (let at = 0; at < pairs * 2; at += 2) {
    const first = bytes[at] as number;
    const second = bytes[at + 1] as number;
    if (second === 0 && first < 0x7f && !isControl(first)) little++;
    if (first === 0 && second < 0x7f && !isControl(second)) big++;
  }
  if (Math.max(little, big) < pairs * MIN_ASCII_SHARE_OF_UNMARKED_UTF16) return undefined;
  return little > big ? 'utf-16le' : 'utf-16be';
}

/** The charsets that the container, or the bytes themselves, speak for. */
function proposedCharsets(bytes: Buffer, declared: string | undefined): string[] {
  const inMarkup = DECLARATION.exec(bytes.toString('latin1', 0, DECLARATION_BYTES));
  const labels = [
    markedCharset(bytes) ?? unmarkedUtf16(bytes),
    declared,
    // A declaration that was read a byte a character cannot be in a wide charset.
    inMarkup && !isWideCharset(inMarkup[1]?.toLowerCase() ?? '') ? inMarkup[1] : undefined,
    bytes.includes(ESCAPE) && (bytes.includes('\x1b$B') || bytes.includes('\x1b$@')) ? 'iso-2022-jp' : undefined,
  ];
  if (!labels.some(Boolean)) return [];
  const charsets = labels.map(knownCharset).filter((charset) => charset !== undefined);
  return [...new Set(charsets.filter((charset) => !DEFAULT_CHARSET.test(charset)))];
}

/** Whether `plain` shows no character that `other` does not. */
function addsNothing(plain: Decoding, other: Decoding): boolean {
  // Both then show the same ASCII.
  if (other.charset === LEGACY_CHARSET) return !/[^\0-\x7f\ufffd]/.test(plain.text);
  if (plain.text === other.text) return true;
  return plain.text.replace(/[\0\ufffd]+/g, '') === other.text.replace(/[\0\x80-\uffff]+/g, '');
}

/** A row of dashes or of no-break spaces is no word, so a run counts only when it has several different characters. */
function isMisread(text: string): boolean {
  for (const [run] of text.matchAll(MISREAD_RUN)) {
    const characters = run.replace(/[\0-\x7f]/g, '');
    if (new Set(characters).size >= MIN_MISREAD_CHARACTERS || /\ufffd{8}/.test(characters)) return true;
  }
  return false;
}

/** Whether bytes that are not valid UTF-8 still have words in it, and not just a pair here and there that happens to be. */
function hasUtf8Words({ text }: Decoding): boolean {
  let balance = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit >= 0x80) balance += unit === 0xfffd ? -1 : 1;
  }
  return balance >= 0 || UTF8_WORDS.test(text);
}

/** All that `decodingsOf` chooses from. Choosing decodes the bytes whole, several times over. */
export const possibleDecodingsOf = (bytes: Buffer, declared?: string): Decoding[] => [
  ...proposedCharsets(bytes, declared).map((charset) => new Decoding(bytes, charset)),
  ...['utf-8', LEGACY_CHARSET].map((charset) => new Decoding(withoutMark(bytes), charset)),
];

/** The likeliest comes first. UTF-8 is what a shell, a compiler or a tool that reads files makes of any bytes. */
export function decodingsOf(bytes: Buffer, declared?: string): Decoding[] {
  const proposed = proposedCharsets(bytes, declared).map((charset) => new Decoding(bytes, charset));
  const plain = new Decoding(withoutMark(bytes), 'utf-8');
  const isValid = isUtf8(plain.bytes);
  if (isValid && proposed.length === 0) return [plain];
  const isWide = proposed.some((other) => other.isWide);
  if ((isValid || isWide) && proposed.some((other) => addsNothing(plain, other))) return proposed;
  // Wide text without a single NUL is rare, and a false mark on a script is not.
  if (isWide && isValid && !bytes.includes(0)) return [plain, ...proposed];
  if (isValid || isWide || proposed.some(({ charset }) => SPELLED_IN_ASCII.test(charset)) || hasUtf8Words(plain)) {
    return [...proposed, plain];
  }
  const western = new Decoding(plain.bytes, LEGACY_CHARSET);
  // Lone letters of another alphabet are likelier to be accents under a false declaration.
  const mayBeWestern = (): boolean =>
    proposed.every(({ text }) => OTHER_ALPHABET.test(text)) && !isMisread(western.text);
  const legacy = proposed.length === 0 || mayBeWestern() ? [...proposed, western] : proposed;
  plain.isOnlyForScripts = true;
  return legacy.some((other) => addsNothing(plain, other)) ? legacy : [...legacy, plain];
}

/** For a name or a short string, of which there is room for one reading only. */
export const likeliestText = (bytes: Buffer, declared?: string): string =>
  (decodingsOf(bytes, declared)[0] as Decoding).text;

/** Whether it leaves words undecoded. */
export function isUnreadable(decoding: Decoding): boolean {
  const { bytes, charset } = decoding;
  if (bytes.includes(ESCAPE) && ISO_2022_ESCAPES.some((escaped) => decoding.text.includes(escaped))) return true;
  if (!decoding.isWide) return !(charset === 'utf-8' && isUtf8(bytes)) && isMisread(decoding.text);
  const sample = decoding.text.slice(0, HEAD_BYTES);
  return (sample.match(NO_LETTER)?.length ?? 0) > Math.max(1, sample.length * MAX_NO_LETTER_SHARE);
}
