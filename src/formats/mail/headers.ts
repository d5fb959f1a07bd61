// The header of a mail or of one MIME part, with encoded words (RFC 2047) and parameters (RFC 2231).
import { likeliestText } from '../file-type/decodings.js';
import { decodeBase64, decodeHexEscapes } from './transfer-encodings.js';

const LINE_FEED = 0x0a;
const FIELD = /^([!-9;-~]+)[ \t]*:/;
const MAX_FIELD_NAME_BYTES = 1000;
const WANTED = new Set([
  'from',
  'to',
  'received',
  'list-id',
  'list-unsubscribe',
  'subject',
  'content-type',
  'content-disposition',
  'content-transfer-encoding',
  'content-location',
]);
/** Of one wanted field, with its continuation lines. */
const MAX_FIELD_BYTES = 256 * 1024;

export interface Entity {
  /** The first value of each field that matters here, by its name in lower case. */
  readonly fields: ReadonlyMap<string, string>;
  /** Whether mail programs could differ on how to decode the body. */
  readonly isAmbiguous: boolean;
  readonly body: Buffer;
}

const lineEnd = (bytes: Buffer, from: number): number => bytes.indexOf(LINE_FEED, from) + 1 || bytes.length;

export function readEntity(bytes: Buffer): Entity {
  const fields = new Map<string, string>();
  let isAmbiguous = false;
  let firstStrayLine: number | undefined;
  let at = 0;
  while (at < bytes.length) {
    let end = lineEnd(bytes, at);
    if (bytes[at] === LINE_FEED || (bytes[at] === 0x0d && bytes[at + 1] === LINE_FEED)) {
      return { fields, isAmbiguous, body: bytes.subarray(end) };
    }
    const field = FIELD.exec(bytes.toString('latin1', at, Math.min(end, at + MAX_FIELD_NAME_BYTES)));
    if (!field && at === 0) return { fields, isAmbiguous, body: bytes };
    if (!field) firstStrayLine ??= at;
    while (bytes[end] === 0x20 || bytes[end] === 0x09) end = lineEnd(bytes, end);

    const name = field?.[1]?.toLowerCase() ?? '';
    if (field && WANTED.has(name)) {
      const raw = bytes.subarray(at + field[0].length, Math.min(end, at + MAX_FIELD_BYTES));
      const value = raw.toString('latin1').replace(/\r?\n/g, '').trim();
      const earlier = fields.get(name);
      const isDecisive = name === 'content-type' || name === 'content-transfer-encoding';
      if (earlier === undefined) fields.set(name, value);
      else if (isDecisive) isAmbiguous ||= conflicts(name, earlier, value);
      isAmbiguous ||= name !== 'to' && end - at > MAX_FIELD_BYTES;
    }
    at = end;
  }
  return { fields, isAmbiguous, body: bytes.subarray(firstStrayLine ?? bytes.length) };
}

function conflicts(name: string, first: string, second: string): boolean {
  if (first === second) return false;
  if (name === 'content-type') return /multipart\//i.test(second);
  return first.toLowerCase() !== second.toLowerCase() && !/bit|binary/i.test(second);
}

/** `value` has one character a byte, as it came from `readEntity`. */
export function decodeWords(value: string, decode = likeliestText): string {
  const text = /[\x80-\xff]/.test(value) ? decode(Buffer.from(value, 'latin1')) : value;
  return text
    .replace(/\?=[ \t]+=\?/g, '?==?')
    .replace(
      /=\?([^?*\s]{1,40})(?:\*[\w-]{1,20})?\?([bq])\?([^?]*)\?=/gi,
      (_, charset: string, form: string, data: string) => {
        const isBase64 = form.toLowerCase() === 'b';
        const bytes = Buffer.from(isBase64 ? data : data.replaceAll('_', ' '));
        return decode(isBase64 ? decodeBase64(bytes) : decodeHexEscapes(bytes), charset);
      },
    );
}

/** The part of a field before its parameters, in lower case and without comments. */
export function mainValue(field = ''): string {
  return /^\s*(?:\([^()]*\)\s*)*"?([^\s;("]*)/.exec(field)?.[1]?.toLowerCase() ?? '';
}

/** One character a byte, unless the parameter names its own charset. */
export function parameter(field: string | undefined, wanted: string, decode = likeliestText): string | undefined {
  const sections: { index: number; value: string; isEscaped: boolean }[] = [];
  let plain: string | undefined;
  const parameters = /[;\s]([\w-]{1,40})(\*\d{1,4})?(\*)?\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))/g;
  for (const [, name, section, star, quoted, bare = ''] of field?.matchAll(parameters) ?? []) {
    if (name?.toLowerCase() !== wanted) continue;
    const value = quoted?.replace(/\\(["\\])/g, '$1') ?? bare.trim();
    if (section || star) sections.push({ index: Number(section?.slice(1) ?? 0), value, isEscaped: star !== undefined });
    else plain ??= value;
  }
  const [first] = sections.sort((a, b) => a.index - b.index);
  if (!first) return plain;
  const [label = '', charset = ''] = (first.isEscaped && /^([^']*)'[^']*'/.exec(first.value)) || [];
  first.value = first.value.slice(label.length);
  const pieces = sections.map(({ value, isEscaped }) =>
    isEscaped ? decodeHexEscapes(Buffer.from(value, 'latin1'), '%') : Buffer.from(value, 'latin1'),
  );
  return Buffer.from(decode(Buffer.concat(pieces), charset)).toString('latin1') || (plain ?? '');
}
