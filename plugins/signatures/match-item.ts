// Runs the rules over an item's bytes, and over its text in UTF-8, which is what a rule for plain text expects.

import type { Item, Span } from 'sallyport/plugin';
import { markedCharset } from '#formats';
import type { Hit, Matcher } from './matching/matcher.js';
import type { Variables } from './yara-x.js';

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

/** The text in UTF-8, unless that shows a rule nothing that the bytes do not. */
function transcoded(item: Item): Buffer | undefined {
  const { bytes, charset } = item;
  const isAsSaved = charset === 'utf-8' && !markedCharset(bytes) && !bytes.includes(0);
  if (isAsSaved) return undefined;
  const plain = Buffer.from(item.text);
  return plain.equals(bytes) ? undefined : plain;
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
  const hits = item === item.readings[0] ? matcher.match(item.bytes, variables) : [];
  if (!item.type.isText) return hits;
  const plain = transcoded(item);
  if (!plain) return hits.length > 0 ? inText(hits, item.bytes, item.text) : hits;
  const plainHits = inText(matcher.match(plain, variables), plain, item.text);
  const onlyAsSaved = hits.filter((hit) => !plainHits.some(({ number }) => number === hit.number));
  return [...plainHits, ...onlyAsSaved.map(({ number }) => ({ number, span: undefined }))];
}
