// What clamscan takes out of a document and matches, where the other engines hand back nothing or something else.
import { parseOffice, parsePdf } from 'sallyport/formats';
import type { Item, ScanContext } from 'sallyport/plugin';
import { inflateBounded, readCompoundFile } from '#formats';
import { type ClamType, clamTypeOf } from './file-type.js';
import { listMacros } from './macros.js';

export interface Part {
  readonly bytes: Buffer;
  readonly type: ClamType;
}

export type Budget = Pick<ScanContext, 'timeIsUp' | 'incomplete'>;

/** What the parts of one item may unpack to. */
const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;
const TOO_LARGE = 'it unpacks to more than the 256 MB that ClamAV signatures are matched against';
const SWF_HEADER_BYTES = 8;
const ZLIB_HEADER_BYTES = 2;

/** Whether it is no file of a known format. Those that are become children, and are matched in their turn. */
export const isLooseData = (type: ClamType): boolean =>
  /^(?:TEXT|HTML|BINARY|XDP|GRAPHICS|GIF|PNG|JPEG|TIFF|SWF)/.test(type);

function* ifLoose(bytes: Buffer): Generator<Part> {
  const type = clamTypeOf(bytes);
  if (isLooseData(type)) yield { bytes, type };
}

function* compoundFileParts(item: Item): Generator<Part> {
  const modules = item.parse(parseOffice)?.modules ?? [];
  for (const { source } of modules) yield { bytes: Buffer.from(source, 'latin1'), type: 'MSOLE2' };
  if (modules.length > 0) yield { bytes: listMacros(modules), type: 'SCRIPT' };
  for (const { streams } of readCompoundFile(item.bytes).storages)
    for (const stream of streams.values()) yield* ifLoose(stream.read());
}

function* pdfParts(item: Item, budget?: Budget): Generator<Part> {
  const { scripts, streams } = item.parse(parsePdf);
  for (const source of new Set(scripts.map((script) => script.source))) yield* ifLoose(Buffer.from(source, 'latin1'));
  let room = MAX_UNPACKED_BYTES;
  for (const stream of streams) {
    if (budget?.timeIsUp) return;
    if (stream.purpose === 'attachment' || stream.isImage) continue;
    const bytes = stream.read(room);
    if (bytes === 'too-large') return budget?.incomplete(TOO_LARGE);
    if (typeof bytes === 'string') continue;
    room -= bytes.length;
    yield* ifLoose(bytes);
  }
}

function* flashParts({ bytes }: Item, budget?: Budget): Generator<Part> {
  if (bytes.toString('latin1', 0, 3) !== 'CWS') return;
  const body = inflateBounded(bytes.subarray(SWF_HEADER_BYTES + ZLIB_HEADER_BYTES), MAX_UNPACKED_BYTES);
  if (body === 'too-large') budget?.incomplete(TOO_LARGE);
  if (typeof body !== 'string')
    yield { bytes: Buffer.concat([Buffer.from('F'), bytes.subarray(1, SWF_HEADER_BYTES), body]), type: 'SWF' };
}

export function partsOf(item: Item, type: ClamType, budget?: Budget): Iterable<Part> {
  if (type === 'MSOLE2') return compoundFileParts(item);
  if (type === 'PDF') return pdfParts(item, budget);
  return type === 'SWF' ? flashParts(item, budget) : [];
}
