import { defineEngine, type Item, type ScanContext, type ScanEnd } from 'sallyport/plugin';
import { isBarePdf, isDownloadLink } from '#detection';
import { countPdfPages, openPicture, type Picture, pdfPictures } from '#formats';
import { readQrCodes } from './reader.js';

type Options = { readonly maxMegapixels: number };

/** Pixels left to a scan. Small pictures have their own, so that a few photographs do not crowd them out. */
type Budget = Record<'small' | 'large', number>;

const TYPES = new Set(['png', 'jpeg', 'gif', 'bmp', 'pdf']);
const SMALLEST_CODE = 21;
const MAX_SMALL_PIXELS = 500_000;
/** What a picture counts for at least, which bounds their number. */
const MIN_CHARGE_PIXELS = 40_000;

/** A long PDF has many pictures and is seldom a lure, so it is searched only so far. */
const MAX_SHORT_PAGES = 4;
const LONG_PDF_PIXELS = 1_500_000;

const budgets = new WeakMap<Item, Budget>();

function budgetOf(item: Item, { maxMegapixels }: Options): Budget {
  let root = item;
  while (root.parent) root = root.parent;
  const key = root.readings[0] as Item;
  if (!budgets.has(key)) budgets.set(key, { small: maxMegapixels * 1e6, large: maxMegapixels * 1e6 });
  return budgets.get(key) as Budget;
}

async function textsIn(
  pictures: Iterable<Picture>,
  maxPixels: number,
  budget: Budget,
  context: ScanContext<Options>,
): Promise<Set<string>> {
  const texts = new Set<string>();
  let pixelsLeft = maxPixels;
  for (const { width, height, read } of pictures) {
    if (context.timeIsUp) break;
    if (!(Math.min(width, height) >= SMALLEST_CODE)) continue;
    const pixels = Math.max(width * height, MIN_CHARGE_PIXELS);
    const size = pixels <= MAX_SMALL_PIXELS ? 'small' : 'large';
    if (pixels > Math.min(budget[size], pixelsLeft)) {
      context.note('Pictures past the limit of megapixels were not searched for QR codes.');
      continue;
    }
    budget[size] -= pixels;
    pixelsLeft -= pixels;
    const decoded = read();
    const found = decoded && (await readQrCodes(decoded));
    if (found === 'too-slow') {
      context.incomplete('a picture could not be searched for QR codes in the time allowed');
      Object.assign(budget, { small: 0, large: 0 });
      break;
    }
    if (!found) context.note('A picture could not be decoded, and was not searched for QR codes.');
    for (const text of found ?? []) texts.add(text);
  }
  return texts;
}

/** A manual may well show a code for its download. */
function standsAlone(item: Item): boolean {
  if (item.type.id === 'pdf') return item.parse(isBarePdf);
  return item.parent?.readings[0]?.type.family !== 'document';
}

export default defineEngine<Options>({
  contract: 1,
  name: 'qr-codes',
  version: '1.0.0',
  description: 'Decodes the QR codes in images and PDFs, so that their addresses are judged like any link.',
  technique: 'unpacking',
  options: {
    maxMegapixels: {
      default: 10,
      min: 1,
      max: 100,
      description: 'How much of its large pictures a scan searches, and again of its small ones.',
    },
  },
  accepts: ({ type, proposedBy }) => TYPES.has(type.id) && proposedBy === 'bytes',

  async scan(item, context): Promise<ScanEnd> {
    const pictures = item.type.id === 'pdf' ? pdfPictures(item) : [openPicture(item) ?? []].flat();
    const isLong = item.type.id === 'pdf' && item.parse(countPdfPages) > MAX_SHORT_PAGES;
    const texts = [
      ...(await textsIn(pictures, isLong ? LONG_PDF_PIXELS : Infinity, budgetOf(item, context.options), context)),
    ];
    if (texts.length === 0) return 'not-applicable';
    const download = texts.find((text) => isDownloadLink(text, context.request));
    if (download !== undefined) {
      context.report({
        rule: 'download-code',
        category: 'malware',
        severity: standsAlone(item) ? 'medium' : 'info',
        basis: 'heuristic',
        evidence: 'download-lure',
        description: 'A QR code leads to a program or an archive.',
        quote: download,
      });
    }
    await context.child({ name: 'qr-codes.txt', content: texts.join('\n'), role: 'text', origin: 'decoded' });
    return undefined;
  },
});
