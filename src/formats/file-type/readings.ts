// Every way in which some bytes can be read. The bytes, the name and the container each propose types. A proposal adds
// a reading and never removes one, so whoever chooses the name or the declaration cannot keep an engine away.
import { Decoding, decodingsOf, isUnreadable } from './decodings.js';
import { type Detected, type DetectedText, detect, readHead } from './detect.js';
import type { FileType } from './file-type.js';
import { isNarrowText } from './text-shape.js';
import { reportedTextType } from './text-type.js';
import { extensionOf, GENERIC_EXTENSIONS, TYPES, type TypeId, typesOfExtension, typesOfMediaType } from './types.js';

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

function addReading(readings: Reading[], type: FileType, proposedBy: Proposer, text?: Decoding): void {
  if (text?.isOnlyForScripts && type.family !== 'script') return;
  const decoding = text && isInterpreted(type) ? text.withoutNuls : text;
  if (indexOf(readings, type, decoding) < 0) readings.push({ type, proposedBy, decoding });
}

const indexOf = (readings: readonly Reading[], type: FileType, decoding: Decoding | undefined): number =>
  readings.findIndex((reading) => reading.type === type && reading.decoding === decoding);

/** A script with stray bytes in it is still the script that its name says. */
function isDamagedScript(type: FileType, decoding: Decoding): boolean {
  const { head } = readHead(decoding);
  if (head === '' || !(isInterpreted(type) || type.id === 'svg')) return false;
  return isNarrowText(Buffer.from(head)) || /^[\t\r -~]{8,}$/.test(head.split('\n', 1)[0] as string);
}

/** A declared charset can make text of any bytes, so what they are without it stands. */
function detectTwice(bytes: Buffer, charset: string, decodings: () => readonly Decoding[]): Detected {
  const found = detect(bytes, charset, decodings);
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
    return readings[indexOf(readings, type, decoding)] ?? { type, proposedBy: 'name', decoding };
  }
  const script =
    binary[0] === 'binary' && readings.find(({ type, decoding }) => decoding && isDamagedScript(type, decoding));
  return script || (readings[0] as Reading);
}

/** The reading whose type a result shows comes first. */
export function readingsOf(bytes: Buffer, declared: Declared = {}): Reading[] {
  const { name = '', type: mediaType, charset, text, isText } = declared;
  let decodings = text === undefined ? undefined : [new Decoding(bytes, 'utf-8', text)];
  const allDecodings = (): Decoding[] => (decodings ??= decodingsOf(bytes, charset));
  const found =
    charset === undefined ? detect(bytes, charset, allDecodings) : detectTwice(bytes, charset, allDecodings);
  const readings: Reading[] = [];
  const isSaidText = !found.isText && (isText || text !== undefined);
  const texts = isSaidText ? allDecodings().map(readHead) : found.texts;
  for (const id of found.binary) {
    if (isSaidText) addReading(readings, { ...TYPES[id], isText: true }, 'bytes', allDecodings()[0]);
    else addReading(readings, TYPES[id], 'bytes');
  }
  for (const { ids, decoding } of texts) for (const id of ids) addReading(readings, TYPES[id], 'bytes', decoding);
  if (bytes.length === 0) return readings;

  const propose = (types: readonly FileType[], proposedBy: Proposer): void => {
    // An extension such as `o` stands for several formats, and the bytes have said which.
    if (types.length === 0 || types.some((type) => !type.isText && found.binary.includes(type.id as TypeId))) return;
    for (const type of types) {
      if (!type.isText) addReading(readings, type, proposedBy);
      else if (!PLAIN_TEXT.has(type.id) || found.binary[0] === 'binary')
        for (const decoding of allDecodings()) addReading(readings, type, proposedBy, decoding);
      else for (const { decoding } of texts) addReading(readings, type, proposedBy, decoding);
    }
  };
  const extension = extensionOf(name);
  const named = typesOfExtension(extension);
  const contained = typesOfMediaType(mediaType);
  propose(contained, 'container');
  // A disk image need not have a signature.
  propose(
    GENERIC_EXTENSIONS.has(extension) ? named.filter((it) => it.isText || it.id === 'disk-image') : named,
    'name',
  );
  if (named.some(({ id }) => PAGE_TEMPLATES.has(id))) propose([TYPES.html], 'name');

  const hint = named.length > 0 ? extension : (contained[0]?.extensions[0] ?? extension);
  const reported = reportedReading(readings, found, hint);
  return reported === readings[0] ? readings : [reported].concat(readings.filter((reading) => reading !== reported));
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
