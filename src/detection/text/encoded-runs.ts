import { markedCharset } from '../../formats/encoding.js';
import { likeliestText } from '../../formats/file-type/decodings.js';
import type { FileType } from '../../formats/file-type/file-type.js';
import { detectType } from '../../formats/file-type/readings.js';
import { runFinder } from './long-runs.js';
import { matchesOf } from './matches.js';
import { rot13 } from './respellings.js';
import type { TextRange, TextStep, TextView } from './text-view.js';
import { ViewBuilder, widenInto } from './view-builder.js';

/** A binary file that a text holds in base64 or hex. The range is in the original text. */
export interface EmbeddedFile extends TextRange {
  readonly bytes: Buffer;
  readonly type: FileType;
  readonly via: readonly TextStep[];
}

const findBase64Runs = runFinder(/[\w+/-]/, 16);
const NEXT_LINE = /[ \t]{0,2}\r?\n[ \t>]{0,16}([\w+/-]+={0,2})(?![ \t]\w)/y;
const MIN_WRAPPED_LINE_CHARS = 20;
const SPACED_BYTES =
  /\b(?:[01]{8}(?: ?[01]{8}){5,4096}|(?:0x)?[\da-f]{2}(?:(?:[ :-]|,\s{0,8}|\s{2,8}|\n)(?:0x)?[\da-f]{2}){7,4096})\b/gi;

const SAMPLE_CHARS = 128;
const MIN_READABLE_SHARE = 0.85;
/** Below this size a chance signature in a digest or a key is likelier than a file. */
const MIN_FILE_BYTES = 68;
const MIN_GZIP_BYTES = 24;

const MIN_ABRIDGED_CHARS = 16 * 1024;
/** So many of a window's characters in one case, or between words, are rare in base64 and usual in words. */
const WINDOW_CHARS = 24;
const MIN_WORD_CHARS = 20;
const KEPT_REACH_CHARS = 128;

function isReadable(text: string): boolean {
  let readable = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit < 0x20 ? unit >= 0x09 && unit <= 0x0d : unit !== 0x7f && unit !== 0xfffd) readable++;
  }
  return readable >= text.length * (text.length < 16 ? 1 : MIN_READABLE_SHARE) && text.length >= 4;
}

function asText(bytes: Buffer): string | undefined {
  // Any bytes are readable in a legacy code page, so only a run that starts like UTF-16 gets another charset.
  const text = bytes[1] === 0 || bytes[0] === 0 || markedCharset(bytes) ? likeliestText(bytes) : bytes.toString();
  return isReadable(text) ? text : undefined;
}

/** Something glued to the front, such as a path, shifts the groups of four; and ROT13 may lie on top. */
function asDisguisedBase64(run: string): string | undefined {
  if (run.length < 32 || !/[a-z][A-Z]/.test(run)) return undefined;
  for (let shift = 1; shift <= 4; shift++) {
    const prepare = (part: string): string => (shift === 4 ? rot13(part) : part.slice(shift));
    const tail = run.slice(Math.max(0, run.length - SAMPLE_CHARS) & ~3);
    if (!isReadable(Buffer.from(prepare(tail), 'base64').toString())) continue;
    return Buffer.from(prepare(run), 'base64').toString();
  }
  return undefined;
}

/** Where a run ends when it goes on in further lines of the same width. */
function endOfWrapped(text: string, firstLine: string, from: number): number {
  let end = from;
  let width: number | undefined;
  if (firstLine.length < MIN_WRAPPED_LINE_CHARS || firstLine.endsWith('=')) return end;
  for (;;) {
    NEXT_LINE.lastIndex = end;
    const line = NEXT_LINE.exec(text)?.[1];
    if (line === undefined || /[\w+/-]/.test(text.charAt(NEXT_LINE.lastIndex))) return end;
    // The first line may be short, because something precedes it.
    width ??= Math.max(firstLine.length, line.length);
    if (line.length > width || width % 2 !== 0) return end;
    end = NEXT_LINE.lastIndex;
    if (line.length < width || line.endsWith('=')) return end;
  }
}

class RunDecoder {
  readonly #view: TextView;
  readonly #files: EmbeddedFile[];
  readonly #builders = new Map<TextStep, ViewBuilder>();
  readonly fileRuns: TextRange[] = [];

  constructor(view: TextView, files: EmbeddedFile[]) {
    this.#view = view;
    this.#files = files;
  }

  addText(text: string, { start, end }: TextRange, step: TextStep): void {
    const builder = this.#builders.get(step) ?? new ViewBuilder(this.#view);
    this.#builders.set(step, builder);
    builder.addPassage(text, start, end, step);
  }

  /** Whether the bytes were text or a file. */
  addBytes(bytes: Buffer, range: TextRange, step: TextStep): boolean {
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
    const type = bytes.length >= (isGzip ? MIN_GZIP_BYTES : MIN_FILE_BYTES) ? detectType(bytes) : undefined;
    const isKnownFile = type !== undefined && !type.isText && type.id !== 'binary';
    const text = isKnownFile ? undefined : asText(bytes);
    if (text !== undefined) {
      this.addText(text, range, step);
      return true;
    }
    if (!type || !(isKnownFile || this.#isDeclaredFile(range))) return false;
    this.#files.push({ bytes, type, via: [...this.#view.stepsAt(range), step], ...this.#view.locate(range) });
    if (isKnownFile && range.end - range.start >= MIN_ABRIDGED_CHARS) this.fileRuns.push(range);
    return isKnownFile;
  }

  /** Bytes of no known type are mostly keys and signatures, unless they are a `data:` URI or all of the text. */
  #isDeclaredFile({ start, end }: TextRange): boolean {
    const { text } = this.#view;
    return text.endsWith(';base64,', start) || text.length - (end - start) <= 4;
  }

  addRun(run: string, range: TextRange): boolean {
    const hex = run.startsWith('0x') ? run.slice(2) : run;
    if (!/[^\da-f]/i.test(hex)) return this.addBytes(Buffer.from(hex, 'hex'), range, 'hex');
    if (this.addBytes(Buffer.from(run, 'base64'), range, 'base64')) return true;
    const disguised = asDisguisedBase64(run);
    if (disguised) this.addText(disguised, range, 'base64');
    return disguised !== undefined;
  }

  finish(): (TextView | undefined)[] {
    return [...this.#builders.values()].map((builder) => builder.finish('decoded'));
  }
}

const isUpper = (code: number): boolean => code >= 0x41 && code <= 0x5a;
const isLower = (code: number): boolean => code >= 0x61 && code <= 0x7a;
const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

/** The ends of a run, and what may be words that someone has put into it for a model to read. */
function wordsInRun(text: string, { start, end }: TextRange): TextRange[] {
  const kept: TextRange[] = [];
  const keep = (at: number): void => widenInto(kept, at, at, end, KEPT_REACH_CHARS);
  const counts = { upper: 0, lower: 0, digits: 0 };
  const count = (at: number, by: number): void => {
    const code = text.charCodeAt(at);
    if (isUpper(code)) counts.upper += by;
    else if (isLower(code)) counts.lower += by;
    else if (isDigit(code)) counts.digits += by;
  };
  keep(start);
  for (let at = start; at < end; at++) {
    count(at, 1);
    if (at - start >= WINDOW_CHARS) count(at - WINDOW_CHARS, -1);
    if (WINDOW_CHARS - counts.digits - Math.min(counts.upper, counts.lower) >= MIN_WORD_CHARS) keep(at);
  }
  keep(end);
  return kept;
}

/** A file is scanned as a file. Read as prose too, a screenshot's base64 would take seconds. */
function abridgeFiles(view: TextView, runs: readonly TextRange[]): TextView {
  const builder = new ViewBuilder(view);
  let copied = 0;
  for (const run of runs) {
    const kept = wordsInRun(view.text, run);
    for (const [index, { start }] of kept.entries()) {
      const from = kept[index - 1]?.end;
      if (from === undefined) continue;
      builder.copy(copied, from);
      builder.add('', from, start, 'file-data');
      copied = start;
    }
  }
  if (copied === 0) return view;
  builder.copy(copied, view.text.length);
  return builder.finish('plain') ?? view;
}

export interface DecodedRuns {
  readonly texts: (TextView | undefined)[];
  /** The view, with most of each large file's run left out. */
  readonly prose: TextView;
}

/** Decodes the base64, hex and binary digits in `view`. Text comes back as views; files are added to `files`. */
export function decodeRuns(view: TextView, files: EmbeddedFile[]): DecodedRuns {
  const { text } = view;
  let decoder: RunDecoder | undefined;
  let decodedUpTo = 0;
  let joinedUpTo = 0;
  for (const { start, end: unpaddedEnd } of findBase64Runs(text)) {
    const lineEnd = unpaddedEnd + (['==', '='].find((padding) => text.startsWith(padding, unpaddedEnd))?.length ?? 0);
    const run = text.slice(start, lineEnd);
    if (start < decodedUpTo || !/[A-Z\d]/.test(run)) continue;
    decoder ??= new RunDecoder(view, files);
    const end = start < joinedUpTo ? lineEnd : endOfWrapped(text, run, lineEnd);
    if (end > lineEnd) {
      joinedUpTo = end;
      if (decoder.addRun(text.slice(start, end).replace(/[\s>]+/g, ''), { start, end })) decodedUpTo = end;
    }
    // Lines that only looked like one run are read one by one.
    if (start >= decodedUpTo) decoder.addRun(run, { start, end: lineEnd });
  }
  const prose = decoder ? abridgeFiles(view, decoder.fileRuns) : view;
  for (const { 0: run, index: start } of matchesOf(SPACED_BYTES, text)) {
    const range = { start, end: start + run.length };
    decoder ??= new RunDecoder(view, files);
    const octets = /^[01]{8}/.test(run) ? run.match(/[01]{8}/g) : undefined;
    if (octets) decoder.addBytes(Buffer.from(octets.map((octet) => Number.parseInt(octet, 2))), range, 'binary-digits');
    // A list of two-digit decimals would often pass for hex.
    else if (/[a-fx]/i.test(run)) decoder.addBytes(Buffer.from(run.replace(/0x|[^\da-f]/gi, ''), 'hex'), range, 'hex');
  }
  return { texts: decoder?.finish() ?? [], prose };
}
