// What clamscan takes out of a document and matches, where the other engines hand back nothing or something else.
import { createContent, parseOffice, parsePdf } from 'sallyport/formats';
import type { Item, ScanContext } from 'sallyport/plugin';
import { findEmbedded, inflateBounded, messageParts, parseZip, readCompoundFile, readZipEntry } from '#formats';
import { type ClamType, clamTypeOf } from './file-type.js';
import { listMacros } from './macros.js';
import { decodeScripts } from './script-encoder.js';
import { normaliseText } from './text.js';

export interface Part {
  readonly bytes: Buffer;
  readonly type: ClamType;
}

export type Budget = Pick<ScanContext, 'timeIsUp' | 'incomplete'>;

/** What the parts of one item may unpack to. */
const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;
const TOO_LARGE = 'it unpacks to more than the 256 MB that ClamAV signatures are matched against';
const MAX_DICTIONARY_BYTES = 64 * 1024;
/** The office engine reads these itself, so no other engine searches them for files. */
const DOCUMENT_STREAM = /^(?:worddocument|[01]table|powerpoint document|(?:work)?book)$/;
const SWF_HEADER_BYTES = 8;
const ZLIB_HEADER_BYTES = 2;

/** Whether it is no file of a known format. Those that are become children, and are matched in their turn. */
export const isLooseData = (type: ClamType): boolean =>
  /^(?:TEXT|HTML|BINARY|XDP|PS|GRAPHICS|GIF|PNG|JPEG|TIFF|SWF)/.test(type);

function* ifLoose(bytes: Buffer): Generator<Part> {
  const type = clamTypeOf(bytes);
  if (isLooseData(type)) yield { bytes, type };
}

/** Programs, and the members of zip files, in the midst of some data. */
function* carvedParts(data: Buffer, budget?: Budget): Generator<Part> {
  let room = MAX_UNPACKED_BYTES;
  for (const { format, start, end } of findEmbedded(createContent(data), { maxChildBytes: 0, timeIsUp: false })) {
    const carved = data.subarray(start, end);
    if (format === 'pe') yield { bytes: carved, type: 'MSEXE' };
    for (const entry of format === 'zip' ? parseZip({ bytes: carved }).entries : []) {
      const { bytes, problem } = readZipEntry(entry, room);
      if (problem === 'too-large') return budget?.incomplete(TOO_LARGE);
      room -= bytes.length;
      yield { bytes, type: clamTypeOf(bytes) };
    }
  }
}

function* compoundFileParts(item: Item, budget?: Budget): Generator<Part> {
  const modules = item.parse(parseOffice)?.modules ?? [];
  for (const { source } of modules) yield { bytes: Buffer.from(source, 'latin1'), type: 'MSOLE2' };
  if (modules.length > 0) yield { bytes: listMacros(modules), type: 'SCRIPT' };
  for (const { streams } of readCompoundFile(item.bytes).storages)
    for (const [name, stream] of streams) {
      const bytes = stream.read();
      yield* ifLoose(bytes);
      if (DOCUMENT_STREAM.test(name)) yield* carvedParts(bytes, budget);
    }
}

/** The strings of a page, from the first line that starts with an array. */
function pageText(content: Buffer): Buffer {
  const start = content[0] === 0x5b ? 0 : content.indexOf('\n[');
  const text = Buffer.allocUnsafe(start < 0 ? 0 : content.length - start);
  let length = 0;
  let isInString = false;
  for (let at = start; at >= 0 && at < content.length; at++) {
    const byte = content[at] as number;
    if (byte === (isInString ? 0x29 : 0x28)) isInString = !isInString;
    else if (isInString) text[length++] = byte;
  }
  return normaliseText(text.subarray(0, length));
}

/** The objects without a stream that clamscan writes out: those that act, and annotations. */
function* pdfDictionaries(pdf: Buffer): Generator<Part> {
  for (let start = pdf.indexOf(' obj'); start >= 0; ) {
    const end = pdf.indexOf('endobj', start);
    if (end < 0) return;
    const text = end - start <= MAX_DICTIONARY_BYTES ? pdf.toString('latin1', start + ' obj'.length, end) : '';
    if (/\/(?:OpenAction|Launch|Contents ?[(<])/.test(text) && !text.includes('endstream'))
      yield* ifLoose(Buffer.from(text, 'latin1'));
    start = pdf.indexOf(' obj', end);
  }
}

function* pdfParts(item: Item, budget?: Budget): Generator<Part> {
  const { scripts, streams } = item.parse(parsePdf);
  for (const source of new Set(scripts.map((script) => script.source))) yield* ifLoose(Buffer.from(source, 'latin1'));
  yield* pdfDictionaries(item.bytes);
  let room = MAX_UNPACKED_BYTES;
  for (const stream of streams) {
    if (budget?.timeIsUp) return;
    if (stream.purpose === 'attachment' || stream.isImage) continue;
    const bytes = stream.read(room);
    if (bytes === 'too-large') return budget?.incomplete(TOO_LARGE);
    if (typeof bytes === 'string') continue;
    room -= bytes.length;
    yield* ifLoose(bytes);
    if (stream.purpose === 'drawing') yield* ifLoose(pageText(bytes));
  }
}

function* flashParts({ bytes }: Item, budget?: Budget): Generator<Part> {
  if (bytes.toString('latin1', 0, 3) !== 'CWS') return;
  const body = inflateBounded(bytes.subarray(SWF_HEADER_BYTES + ZLIB_HEADER_BYTES), MAX_UNPACKED_BYTES);
  if (body === 'too-large') budget?.incomplete(TOO_LARGE);
  if (typeof body !== 'string')
    yield { bytes: Buffer.concat([Buffer.from('F'), bytes.subarray(1, SWF_HEADER_BYTES), body]), type: 'SWF' };
}

/** Two headers make a mail for clamscan. The mail engine asks for more, and leaves such a file closed. */
function* doubtfulMailParts({ bytes, readings }: Item, budget?: Budget): Generator<Part> {
  if (readings.some(({ type }) => type.family === 'mail')) return;
  for (const part of messageParts(bytes, budget ?? { timeIsUp: false }))
    if (part.kind === 'member' && part.name !== 'subject') yield { bytes: part.bytes, type: clamTypeOf(part.bytes) };
}

export function partsOf(item: Item, type: ClamType, budget?: Budget): Iterable<Part> {
  if (type === 'MSOLE2') return compoundFileParts(item, budget);
  if (type === 'MAIL' || type === 'MHTML') return doubtfulMailParts(item, budget);
  if (type === 'SCRENC' || type === 'HTML') return [{ bytes: decodeScripts(item.bytes), type: 'HTML' }];
  if (type === 'PDF') return pdfParts(item, budget);
  return type === 'SWF' ? flashParts(item, budget) : [];
}
