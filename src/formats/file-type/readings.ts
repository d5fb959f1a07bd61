// Every way in which some bytes can be read. The bytes, the name and the container each propose types. A proposal adds
// a reading and never removes one, so whoever chooses the name or the declaration cannot keep an engine away.
import { Decoding, decodingsOf, isUnreadable } from './decodings.js';
import { type Detected, type DetectedText, detect, readHead } from './detect.js';
import type { FileType } from './file-type.js';
import { isNarrowText } from './text-shape.js';
import { reportedTextType } from './text-type.js';
import { extensionOf, GENERIC_EXTENSIONS, TYPES, typesOfExtension, typesOfMediaType } from './types.js';

export type Proposer = 'bytes' | 'name' | 'container';

export interface Reading {
  readonly type: FileType;
  readonly proposedBy: Proposer;
  /** Undefined unless the type is text. */
  readonly decoding: Decoding | undefined;
}

/** What is said about some bytes. None of it is trusted. */
export interface Declared {
  readonly name?: string;
  /** A media type, or a type's id. */
  readonly type?: string;
  readonly charset?: string;
  /** The characters, when the bytes were made from them. */
  readonly text?: string;
  /** They are text, whatever else they look like. `text` implies it. */
  readonly isText?: boolean;
}

/** Nothing acts on these, and a file of a known binary format is not one of them. */
const PLAIN_TEXT = new Set(['text', 'markdown', 'json', 'yaml', 'csv']);

/** A server sends on what lies outside their tags, as a page. */
const PAGE_TEMPLATES = new Set(['php', 'asp', 'jsp']);

/** Interpreters and browsers run whatever they are given, and skip NULs. */
export const isInterpreted = ({ family, id }: FileType): boolean => family === 'script' || id === 'html';

class ReadingList {
  readonly readings: Reading[] = [];

  add(type: FileType, proposedBy: Proposer, text?: Decoding): void {
    if (text?.isOnlyForScripts && type.family !== 'script') return;
    const decoding = text && isInterpreted(type) ? text.withoutNuls : text;
    const isKnown = this.readings.some((other) => other.type === type && other.decoding === decoding);
    if (!isKnown) this.readings.push({ type, proposedBy, decoding });
  }
}

/** A script with stray bytes in it is still the script that its name says. */
function isDamagedScript(type: FileType, decoding: Decoding): boolean {
  const { head } = readHead(decoding);
  if (head === '' || !(isInterpreted(type) || type.id === 'svg')) return false;
  return isNarrowText(Buffer.from(head)) || /^[\t\r -~]{8,}$/.test(head.split('\n', 1)[0] as string);
}

/** A declared charset can make text of any bytes, so what they are without it stands. */
function detectTwice(bytes: Buffer, decodings: () => readonly Decoding[]): Detected {
  const found = detect(bytes, decodings);
  if (!found.texts.some(({ decoding }) => decoding.isWide)) return found;
  const own = detect(bytes);
  const isNew = ({ decoding }: DetectedText): boolean =>
    !own.texts.some((text) => text.decoding.charset === decoding.charset);
  return { ...own, texts: [...own.texts, ...found.texts.filter(isNew)] };
}

/** The reading whose type a result shows. */
function reportedReading(
  readings: readonly Reading[],
  { binary, texts, isText }: Detected,
  extension: string,
): Reading {
  const text = texts.find(({ ids, decoding }) => ids[0] !== 'text' && !decoding.isOnlyForScripts) ?? texts[0];
  if (isText && text) {
    const type = TYPES[reportedTextType(text, text.head, extension)];
    const decoding = isInterpreted(type) ? text.decoding.withoutNuls : text.decoding;
    const known = readings.find((reading) => reading.type === type && reading.decoding === decoding);
    return known ?? { type, proposedBy: 'name', decoding };
  }
  const script =
    binary[0] === 'binary' && readings.find(({ type, decoding }) => decoding && isDamagedScript(type, decoding));
  return script || (readings[0] as Reading);
}

/** The reading whose type a result shows comes first. */
export function readingsOf(bytes: Buffer, declared: Declared = {}): Reading[] {
  let decodings = declared.text === undefined ? undefined : [new Decoding(bytes, 'utf-8', declared.text)];
  const allDecodings = (): Decoding[] => (decodings ??= decodingsOf(bytes, declared.charset));
  const found = declared.charset === undefined ? detect(bytes, allDecodings) : detectTwice(bytes, allDecodings);
  const list = new ReadingList();
  const isSaidText = !found.isText && (declared.isText || declared.text !== undefined);
  const texts = isSaidText ? allDecodings().map(readHead) : found.texts;
  for (const id of found.binary) {
    if (isSaidText) list.add({ ...TYPES[id], isText: true }, 'bytes', allDecodings()[0]);
    else list.add(TYPES[id], 'bytes');
  }
  for (const { ids, decoding } of texts) for (const id of ids) list.add(TYPES[id], 'bytes', decoding);
  if (bytes.length === 0) return list.readings;

  const propose = (types: readonly FileType[], proposedBy: Proposer): void => {
    // An extension such as `o` stands for several formats, and the bytes have said which.
    if (types.some((type) => !type.isText && found.binary.some((id) => id === type.id))) return;
    for (const type of types) {
      if (!type.isText) list.add(type, proposedBy);
      else if (!PLAIN_TEXT.has(type.id) || found.binary[0] === 'binary')
        for (const decoding of allDecodings()) list.add(type, proposedBy, decoding);
      else for (const { decoding } of texts) list.add(type, proposedBy, decoding);
    }
  };
  const extension = extensionOf(declared.name ?? '');
  const named = typesOfExtension(extension);
  const contained = typesOfMediaType(declared.type);
  propose(contained, 'container');
  // A disk image need not have a signature.
  propose(
    named.filter(({ id, isText }) => isText || id === 'disk-image' || !GENERIC_EXTENSIONS.has(extension)),
    'name',
  );
  if (named.some(({ id }) => PAGE_TEMPLATES.has(id))) propose([TYPES.html], 'name');

  const hint = named.length > 0 ? extension : (contained[0]?.extensions[0] ?? extension);
  const reported = reportedReading(list.readings, found, hint);
  return [reported, ...list.readings.filter((reading) => reading !== reported)];
}

/** Whether a text's words are in a charset that nothing declares, so that no reading shows them. */
export function hasUnreadableWords(readings: readonly Reading[]): boolean {
  const texts = readings.flatMap(({ decoding, proposedBy }) => (decoding && proposedBy === 'bytes' ? [decoding] : []));
  const [first] = texts;
  if (!first) return false;
  if (first.isWide || readings[0]?.type.family !== 'mail') return [...new Set(texts)].every(isUnreadable);
  // The parts of a mail declare their own charsets, and are read in their turn.
  const ends = ['\n\n', '\n\r\n'].map((blankLine) => first.bytes.indexOf(blankLine)).filter((end) => end >= 0);
  return decodingsOf(first.bytes.subarray(0, Math.min(...ends, first.bytes.length))).every(isUnreadable);
}

/** The type that a result would show. It comes from the bytes; the name only decides among text formats. */
export function detectType(bytes: Buffer, name = ''): FileType {
  return (readingsOf(bytes, { name })[0] as Reading).type;
}
