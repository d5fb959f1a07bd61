import type { Content } from '../content.js';
import { decodeFax } from '../picture/fax.js';
import { openJpeg } from '../picture/open-picture.js';
import { greyOfSamples, type Picture, rowBytesOf, type SampleLayout } from '../picture/picture.js';
import { openPdf, type PdfDocument } from './document.js';
import { findDrawnGrid } from './drawn-grid.js';
import { listOf, numberOr, Stream, type Value } from './values.js';

const MAX_CODED_BYTES = 32 * 1024 * 1024;
const MAX_PALETTE_BYTES = 4096;
/** How much of the pages' content, and again of the forms', is searched for drawn grids. */
const MAX_DRAWINGS = 8;
const MAX_DRAWING_BYTES = 256 * 1024;
const NEWLINE = Buffer.from('\n');

function channelsOf(document: PdfDocument, space: Value | undefined): number {
  const [name, profile] = listOf(document.resolve(space)).map(document.resolve);
  if (name === 'ICCBased') return Math.min(4, numberOr(document.get(profile, 'N'), 3));
  if (name === 'DeviceCMYK') return 4;
  return name === 'DeviceRGB' || name === 'CalRGB' || name === 'Lab' ? 3 : 1;
}

function layoutOf(document: PdfDocument, image: Stream): SampleLayout {
  const space = document.get(image, 'ColorSpace');
  const stated = numberOr(document.get(image, 'BitsPerComponent'), 1);
  const bits = [2, 4, 8, 16].includes(stated) ? stated : 1;
  const [name, base, , lookup] = listOf(space).map(document.resolve);
  const table = lookup instanceof Stream ? document.decode(lookup, MAX_PALETTE_BYTES) : lookup;
  if (name !== 'Indexed' || !Buffer.isBuffer(table)) return { bits, channels: channelsOf(document, space) };
  const palette = greyOfSamples(table, 256, 1, { bits: 8, channels: channelsOf(document, base) }).pixels;
  return { bits, channels: 1, palette };
}

function pictureOf(document: PdfDocument, image: Stream): Picture {
  const size = (key: string): number => Math.floor(numberOr(document.get(image, key), 0));
  const [width, height] = [size('Width'), size('Height')];
  const read: Picture['read'] = () => {
    const jpeg = document.decodeUpTo('DCTDecode', image, MAX_CODED_BYTES);
    if (jpeg) {
      const picture = openJpeg(jpeg);
      return picture && picture.width * picture.height <= width * height ? picture.read() : undefined;
    }
    const fax = document.decodeUpTo('CCITTFaxDecode', image, MAX_CODED_BYTES);
    const parameters = listOf(document.get(image, 'DecodeParms')).at(-1);
    if (fax && numberOr(document.get(parameters, 'K'), 0) < 0)
      return decodeFax(fax, width, height, document.get(parameters, 'EncodedByteAlign') === true);
    const layout = layoutOf(document, image);
    const samples = document.decode(image, (rowBytesOf(width, layout) + 1) * height * 2);
    return typeof samples === 'string' ? undefined : greyOfSamples(samples, width, height, layout);
  };
  return { width, height, read };
}

function* drawnGrids(document: PdfDocument, drawings: (Value | undefined)[][]): Generator<Picture> {
  let bytesLeft = MAX_DRAWING_BYTES;
  for (const streams of drawings.slice(0, MAX_DRAWINGS)) {
    const parts: Buffer[] = [];
    for (const stream of streams) {
      const data = stream instanceof Stream && bytesLeft > 0 ? document.decode(stream, bytesLeft) : 'corrupt';
      if (data === 'too-large') break;
      if (typeof data === 'string') continue;
      parts.push(data, NEWLINE);
      bytesLeft -= data.length + 1;
    }
    const grid = findDrawnGrid(Buffer.concat(parts));
    if (grid) yield grid;
  }
}

/** The grids drawn on a PDF's first pages and in its first forms, then its images from the smallest up. */
export function* pdfPictures(content: Content): Generator<Picture> {
  const document = content.parse(openPdf);
  if (document.encryption === 'locked') return;
  const values = document.objects.filter(({ nested }) => !nested).map(({ value }) => value);
  const streams = values.filter((value) => value instanceof Stream);
  const ofSubtype = (subtype: string): Stream[] =>
    streams.filter((stream) => document.get(stream, 'Subtype') === subtype);
  const pages = values.filter((value) => value instanceof Map && value.get('Type') === 'Page').slice(0, MAX_DRAWINGS);
  yield* drawnGrids(
    document,
    pages.map((page) => listOf(document.get(page, 'Contents')).map(document.resolve)),
  );
  yield* drawnGrids(
    document,
    ofSubtype('Form').map((form) => [form]),
  );
  yield* ofSubtype('Image')
    .map((image) => pictureOf(document, image))
    .sort((one, other) => one.width * one.height - other.width * other.height);
}
