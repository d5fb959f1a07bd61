// Finds files that are appended to, or carried in, a file that is no container.
import { member, type Part, type UnpackBudget } from '../archive/part.js';
import { END_MAGIC, readCentralHeader, readEnd } from '../archive/zip-records.js';
import { LiteralMatcher } from '../binary/literal-matcher.js';
import type { Content } from '../content.js';
import { detectType } from '../file-type/readings.js';
import { hasMagic } from '../file-type/signatures.js';
import { compoundFileEnd, OLE_SIGNATURE } from '../ole/compound-file.js';
import { isArchive } from '../unpack/unpack.js';
import { appendedRange } from './appended.js';
import { type Carved, type Carver, SearchBudget } from './carver.js';
import { FILE_CARVERS, PDF_CARVER, PHP_CARVER } from './file-carvers.js';
import { carveInstallerAt, INSTALLER_CARVERS } from './installers.js';

const MIN_APPENDED_BYTES = 16;
const MAX_ZIP_TAIL_BYTES = 65_535 + 22;
const PDF_HEADER_WINDOW_BYTES = 1029;
/** Their content lies in scattered sectors, so what looks like a file in them is not one. */
const SECTOR_FORMATS = new Set(['doc', 'xls', 'ppt', 'msg', 'msi', 'ole', 'mdb', 'sqlite', 'pst']);

type Carrier = Content & { readonly origin?: string | undefined };

/** No magic lies inside another, so they end in the order in which they start. */
class MagicSearch {
  readonly #carvers: readonly Carver[];
  readonly #magics: LiteralMatcher;

  constructor(extra: readonly Carver[]) {
    this.#carvers = [...FILE_CARVERS, ...INSTALLER_CARVERS, ...extra];
    this.#magics = new LiteralMatcher(this.#carvers.map(({ magic }) => magic));
  }

  /** The first thing whose magic lies at or after `from`. */
  find(bytes: Buffer, from: number, budget: SearchBudget): { carved: Carved; at: number } | undefined {
    let found: ReturnType<MagicSearch['find']>;
    this.#magics.scan(bytes.subarray(from), (index, end) => {
      const carver = this.#carvers[index] as Carver;
      const at = from + end - carver.magic.length;
      if (!hasMagic(bytes, carver.magic, at)) return false;
      if (budget.isSpent || budget.timeIsUp) return true;
      const carved = carver.carve(bytes, at, budget);
      found = carved && { carved, at };
      return found !== undefined;
    });
    return found;
  }
}

const IN_MEDIA = new MagicSearch([PHP_CARVER, PDF_CARVER]);
const IN_TEXT = new MagicSearch([PDF_CARVER]);
const IN_OTHERS = new MagicSearch([]);

function searchFor({ type }: Content): MagicSearch {
  if (type.family === 'image' || type.family === 'media') return IN_MEDIA;
  return type.isText ? IN_TEXT : IN_OTHERS;
}

const appendedPart = (bytes: Buffer): Part => member('(appended data)', bytes, { origin: 'appended' });

/** Java and unzip read a file from its end, whatever it starts with. */
function zipAtEnd(bytes: Buffer): Carved | undefined {
  const tail = Math.max(0, bytes.length - MAX_ZIP_TAIL_BYTES);
  const at = bytes.subarray(tail).lastIndexOf(END_MAGIC);
  const end = at < 0 ? undefined : readEnd(bytes, tail + at);
  const first = end?.end === bytes.length ? readCentralHeader(bytes, end.directoryOffset) : undefined;
  const start = end && first ? first.headerOffset + end.shift : 0;
  // A zip file that merely fills the last sector is a stream's content.
  if (start <= 0 || bytes.length % 512 === 0) return undefined;
  return { format: 'zip', start, end: bytes.length, parts: [appendedPart(bytes.subarray(start))] };
}

function carveAppended(content: Carrier, budget: UnpackBudget): Carved | undefined {
  const range = appendedRange(content);
  if (!range || range.end - range.start < MIN_APPENDED_BYTES) return undefined;
  const installer = content.type.id === 'pe' ? carveInstallerAt(content.bytes, range.start, budget) : undefined;
  if (installer) return installer;
  const data = content.bytes.subarray(range.start, range.end);
  const { id, family } = detectType(data);
  if (family === 'data' || family === 'image' || family === 'media' || id === 'dos') return undefined;
  // In a long row of programs, each would lie one level deeper than the last.
  if (family === 'executable' && content.origin === 'appended') return undefined;
  if (content.type.isText && family !== 'archive' && family !== 'executable') return undefined;
  return { format: id, ...range, parts: [appendedPart(data)] };
}

/** A quick test of whether `findEmbedded` could find anything. */
export function mayCarryFiles({ bytes, type }: Content): boolean {
  if (!type.isText) return bytes.length > 0 && !isArchive(type) && type.id !== 'tnef';
  return bytes.includes(0) || bytes.subarray(0, PDF_HEADER_WINDOW_BYTES).includes('%PDF-');
}

/** In the order in which they lie. What is found is not searched further: it is scanned in its turn. */
export function* findEmbedded(content: Carrier, scanBudget: UnpackBudget): Generator<Carved> {
  const { bytes } = content;
  const budget = new SearchBudget(scanBudget, bytes.length);
  const search = searchFor(content);
  function* between(start: number, end: number): Generator<Carved> {
    // Only what ends inside the range is found, so that nothing is handed back twice.
    const region = bytes.subarray(0, end);
    let found = search.find(region, start, budget);
    for (; found; found = search.find(region, Math.max(found.at + 1, found.carved.end), budget)) yield found.carved;
  }
  if (SECTOR_FORMATS.has(content.type.id)) {
    const zip = zipAtEnd(bytes);
    const isCompound = bytes.subarray(0, OLE_SIGNATURE.length).equals(OLE_SIGNATURE);
    if (isCompound) yield* between(compoundFileEnd(bytes), zip?.start ?? bytes.length);
    if (zip) yield zip;
  } else {
    const appended = carveAppended(content, budget);
    yield* between(content.type.id === 'binary' ? 0 : 1, appended?.start ?? bytes.length);
    if (appended) {
      yield appended;
      yield* between(appended.end, bytes.length);
    }
  }
  if (!budget.isSpent) return;
  const reason = 'too many places in it look like the start of a file';
  yield { format: 'binary', start: 0, end: bytes.length, parts: [{ kind: 'gap', reason }] };
}
