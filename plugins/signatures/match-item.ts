// Runs the rules over an item, in each form in which a rule's author may have expected it.
import { detectEncoding } from 'sallyport/formats';
import type { Item, Span } from 'sallyport/plugin';
import type { Hit, Matcher } from './matching/matcher.js';
import type { Variables } from './yara-x.js';

const ENCODING_SAMPLE_BYTES = 4096;
/** Where the scanners that public rule sets are written for name a type differently. */
const FILE_TYPES: Record<string, string> = { pe: 'EXE', jpeg: 'JPG', macho: 'MACHO', class: 'Java Class' };

function variablesFor(item: Item): Variables {
  const names: string[] = [];
  for (let at: Item | undefined = item; at; at = at.parent) names.unshift(at.name);
  const filename = item.name.slice(Math.max(item.name.lastIndexOf('/'), item.name.lastIndexOf('\\')) + 1);
  const dot = filename.lastIndexOf('.');
  return {
    filename,
    filepath: names.join('/'),
    extension: dot > 0 ? filename.slice(dot).toLowerCase() : '',
    filetype: FILE_TYPES[item.type.id] ?? item.type.id.toUpperCase(),
    owner: '',
  };
}

/** Whether the text is in UTF-16 or has a byte order mark, either of which hides it from a rule for plain text. */
function isDisguisedText({ bytes, type }: Item): boolean {
  if (!type.isText) return false;
  if (/^(efbbbf|fffe|feff)/.test(bytes.toString('hex', 0, 3))) return true;
  const sample = bytes.subarray(0, ENCODING_SAMPLE_BYTES);
  return sample.includes(0) && detectEncoding(sample)?.startsWith('utf-16') === true;
}

/** Turns spans in `bytes` into spans in `text`, decoding each stretch between them once. */
function inText(hits: readonly Hit[], bytes: Buffer, text: string): readonly Hit[] {
  if (bytes.length === text.length) return hits;
  const offsets = hits.flatMap(({ span }) => (span ? [span.start, span.end] : [])).sort((one, other) => one - other);
  const positions = new Map<number, number>();
  let decoded = 0;
  let position = 0;
  for (const offset of offsets) {
    position += bytes.toString('utf8', decoded, offset).length;
    decoded = offset;
    positions.set(offset, Math.min(position, text.length));
  }
  const convert = ({ start, end }: Span): Span => ({ start: positions.get(start) ?? 0, end: positions.get(end) ?? 0 });
  return hits.map(({ number, span }) => ({ number, span: span && convert(span) }));
}

export function matchItem(matcher: Matcher, item: Item): readonly Hit[] {
  const variables = (): Variables => variablesFor(item);
  const hits = matcher.match(item.bytes, variables);
  if (!isDisguisedText(item)) return hits.length > 0 && item.type.isText ? inText(hits, item.bytes, item.text) : hits;
  const plain = Buffer.from(item.text);
  const plainHits = inText(matcher.match(plain, variables), plain, item.text);
  const onlyAsSaved = hits.filter((hit) => !plainHits.some(({ number }) => number === hit.number));
  return [...plainHits, ...onlyAsSaved.map(({ number }) => ({ number, span: undefined }))];
}
