// Takes a form apart. Each file is scanned by itself, so that a profile's types and history's names and hashes fit it.
import { randomUUID } from 'node:crypto';
import type { UnpackBudget } from '../../formats/archive/part.js';
import { isNarrowText } from '../../formats/file-type/text-shape.js';
import { messageParts } from '../../formats/mail/mime.js';
import { decodeBase64, decodeHexEscapes } from '../../formats/mail/transfer-encodings.js';
import { fileNameOf } from './http-message.js';

export const MAX_PIECES = 1000;
/** The name under which a form's short fields are scanned together. */
export const SHORT_FIELDS = 'form';
const MAX_FIELDS = 100_000;
/** A shorter text is not scanned by itself, since it may be a password, whose hash history would then hold. */
const MIN_LONE_FIELD_BYTES = 64;
const MAX_PART_HEAD_BYTES = 2048;
const PLAIN_HEAD = /^(?:--\s*$|\r?\n(?:content-[a-z-]{1,30}:[\t -\xff]*\r?\n){0,8}\r?\n)/i;
const DATA_URI = /^data:([\w.+/-]{0,100})[^,]{0,100};base64,/i;
const NOT_IN_TOKEN = /[^\w+/=.,:;%&?~#|-]/;
const NOT_IN_ENCODED_FORM = /[^\x21-\x7e]/;

/** Something to scan. */
export interface Piece {
  readonly name: string;
  readonly bytes: Uint8Array;
  readonly mediaType?: string;
  /** It was typed into a form and is no file, so `allowedTypes` does not apply. */
  readonly isText?: boolean;
}

export class Pieces {
  readonly #pieces: Piece[] = [];
  readonly #shortFields: Buffer[] = [];
  unexamined: string | undefined;

  get isFull(): boolean {
    return this.#pieces.length > MAX_PIECES || this.#shortFields.length > MAX_FIELDS;
  }

  addFile(piece: Piece): void {
    if (piece.bytes.length > 0) this.#pieces.push(piece);
  }

  addField(value: Buffer): void {
    const text = value.toString('latin1');
    const [prefix, mediaType] = DATA_URI.exec(text) ?? [];
    const isLong = value.length >= MIN_LONE_FIELD_BYTES;
    if (prefix) this.addFile({ name: 'field', bytes: decodeBase64(value.subarray(prefix.length)), mediaType });
    else if (value.includes(0) || !isNarrowText(value)) this.addFile({ name: 'field', bytes: value });
    else if (isLong && NOT_IN_TOKEN.test(text)) this.addFile({ name: 'field', bytes: value, isText: true });
    else if (value.length > 0) this.#shortFields.push(value);
  }

  /** The files first, and then the short fields as one text. */
  finish(): Piece[] {
    if (this.isFull) this.unexamined ??= `it has more than ${MAX_PIECES} files or ${MAX_FIELDS} fields`;
    if (this.#shortFields.length === 0) return this.#pieces;
    // The last line is a salt, or a password could be guessed from the hash in history.
    const lines = [...this.#shortFields.map((field) => field.toString('latin1')), randomUUID()];
    return [...this.#pieces, { name: SHORT_FIELDS, bytes: Buffer.from(lines.join('\n'), 'latin1'), isText: true }];
  }
}

/** Whether every delimiter is followed by the usual headers alone, and whether they all follow one kind of line break. */
function checkDelimiters(body: Buffer, boundary: string): { isPlain: boolean; isAmbiguous: boolean } {
  const delimiter = Buffer.from(`--${boundary}`, 'latin1');
  const breaks = new Set<boolean>();
  let isPlain = boundary !== '' && body.subarray(0, 2 + delimiter.length).includes(delimiter);
  for (let at = body.indexOf(delimiter), count = 0; at >= 0; at = body.indexOf(delimiter, at + 1)) {
    if (++count > MAX_FIELDS + MAX_PIECES) return { isPlain: false, isAmbiguous: true };
    if (at > 0 && body[at - 1] !== 0x0a) continue;
    if (at > 0) breaks.add(body[at - 2] === 0x0d);
    const end = at + delimiter.length;
    isPlain &&= PLAIN_HEAD.test(body.toString('latin1', end, end + MAX_PART_HEAD_BYTES));
  }
  return { isPlain, isAmbiguous: breaks.size > 1 };
}

/** False for a body that may hold more than its parts, which must then be scanned whole too. */
export function openMultipart(
  body: Buffer,
  contentType: string,
  boundary: string,
  pieces: Pieces,
  budget: UnpackBudget,
): boolean {
  const { isPlain, isAmbiguous } = checkDelimiters(body, boundary);
  // Strict servers split only after CRLF and lenient ones after LF too, so they would find different files.
  if (isAmbiguous && boundary !== '') pieces.unexamined ??= 'its parts can be split in more than one way';
  const message = Buffer.concat([Buffer.from(`Content-Type: ${contentType}\r\n\r\n`, 'latin1'), body]);
  for (const part of messageParts(message, budget)) {
    if (part.kind === 'gap') pieces.unexamined ??= part.reason;
    if (part.kind !== 'member') continue;
    const isField = part.origin === 'body' || (part.name === 'part' && part.type === 'application/json');
    if (isField) pieces.addField(part.bytes);
    else pieces.addFile({ name: fileNameOf(part.name), bytes: part.bytes, mediaType: part.type });
    if (pieces.isFull) break;
  }
  if (budget.timeIsUp) pieces.unexamined ??= 'it does not open in the time allowed';
  return isPlain;
}

/** False for a body that only has a form's type, as whatever `curl --data-binary` sends does. */
export function openUrlEncoded(body: Buffer, pieces: Pieces): boolean {
  const text = body.toString('latin1').trimEnd();
  const isForm = text.includes('=') && !NOT_IN_ENCODED_FORM.test(text);
  for (let start = 0, end = 0; start < text.length && !pieces.isFull; start = end + 1) {
    end = text.indexOf('&', start);
    if (end < 0) end = text.length;
    const field = text.slice(start, end);
    // A server that forgives the rest of the body still decodes such a field.
    if (!isForm && !(/^[\w.%[\]-]{1,200}=\S{0,200}%[\da-f]{2}/i.test(field) && !NOT_IN_ENCODED_FORM.test(field)))
      continue;
    const equals = field.indexOf('=');
    for (const half of [field.slice(0, equals + 1), field.slice(equals + 1)]) {
      pieces.addField(decodeHexEscapes(Buffer.from(half.replaceAll('+', ' '), 'latin1'), '%'));
    }
  }
  return isForm;
}
