// Splits multipart/form-data (RFC 7578) into its parts as the chunks arrive.
//
//   preamble  CRLF--boundary  CRLF headers CRLF CRLF content  CRLF--boundary  ...  CRLF--boundary  -- epilogue
//
// A part that cannot be read is an error, since no content may go unscanned.
import { isUtf8 } from 'node:buffer';
import { invalid, type Refusal } from '../base/errors.js';
import { KB } from '../base/units.js';
import { decodeText, knownCharset } from '../formats/encoding.js';
import { decodeWords, mainValue, parameter } from '../formats/mail/headers.js';

const MAX_HEAD_BYTES = 16 * KB;
/** Headers are decoded so much at a time, which leaves the content alone. */
const HEAD_STEP_BYTES = 256;
const CR = 13;
const CRLF = '\r\n';
const HEADER = /^([\w!#$%&'*+.^`|~-]+):[ \t]*(?![ \t])([^\0\r\n]*)$/;
/** What follows a boundary, as far as it has come. */
const BOUNDARY_END = /^[ \t]{0,64}(?:\r\n|\r?$)|^-$/;
const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+$/;
/** With a stray quote or semicolon, only a part of the file's name would be read, and perhaps not its extension. */
const WHOLE_PARAMETERS = /^[^;"]*(?:;\s*(?:[\w*-]+\s*=(?:\s*"(?:[^"\\]|\\.)*"\s*|[^;"]*))?)*$/;
/** .NET and Java write a whole name so (RFC 2047). Each word takes a decoder, so their number is limited. */
const ENCODED_WORDS = /^(?:=\?[\w-]+\?[bq]\?[^?]*\?=[ \t]*){1,64}$/i;
/** What nearly every client sends. The general way costs several times as much. */
const USUAL_TYPE = /^multipart\/form-data; boundary=([\w-]+)$/;
const USUAL_HEAD =
  /^Content-Disposition: form-data; name="(\w+)"; filename="(?!\.\.?")([ !#-.0->@-[\]-~]+)"(?:\r\nContent-Type: ([a-z]+\/[a-z\d.+-]+))?$/;

const unreadable = (problem: string): Refusal => invalid(`The multipart body cannot be read: ${problem}.`);
const malformedHeader = (): Refusal => unreadable('Malformed part header');
const unreadPart = (): Refusal =>
  invalid('The multipart body has a part that cannot be read, or its boundary occurs inside the file.');

export interface PartHead {
  readonly name: string | undefined;
  /** Without its folders. Undefined for a form field. */
  readonly filename: string | undefined;
  readonly mediaType: string;
  readonly charset: string | undefined;
  readonly transferEncoding: string;
}

export interface PartHandler {
  begin(head: PartHead): void;
  /** A view of a chunk that was written. */
  content(bytes: Buffer): void;
  end(): void;
}

export const textOfField = (bytes: Buffer, { charset }: PartHead): string => decodeText(bytes, knownCharset(charset));

/** Throws a 400, whose message ends in `advice`, unless this is the type of a form with a boundary. */
export function boundaryOf(contentType: string, advice: string): string {
  const usual = USUAL_TYPE.exec(contentType)?.[1];
  if (usual) return usual;
  if (!/^multipart\/form-data(?:[\s;,]|$)/i.test(contentType)) throw invalid(advice);
  const boundary = parameter(contentType, 'boundary');
  if (!boundary) throw invalid(`The Content-Type names no boundary. ${advice}`);
  return boundary;
}

/** The charset is not guessed from the content, as in mail: a name could then hide its own extension. */
const decode = (bytes: Buffer, charset?: string): string =>
  decodeText(bytes, knownCharset(charset) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252'));

const textOf = (latin1: string): string => decode(Buffer.from(latin1, 'latin1'));

function baseNameOf(path: string): string {
  const name = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  return name === '.' || name === '..' ? '' : name;
}

function parseHead(text: string): PartHead {
  const usual = USUAL_HEAD.exec(text);
  if (usual) {
    return {
      name: usual[1],
      filename: usual[2],
      mediaType: usual[3] ?? 'text/plain',
      charset: undefined,
      transferEncoding: '7bit',
    };
  }
  const headers = new Map<string, string>();
  for (const line of text.replace(/\r\n(?=[ \t])/g, '').split(CRLF)) {
    const header = HEADER.exec(line);
    if (!header) throw malformedHeader();
    const name = (header[1] as string).toLowerCase();
    if (!headers.has(name)) headers.set(name, header[2] as string);
  }
  const disposition = headers.get('content-disposition') ?? '';
  if (mainValue(disposition) !== 'form-data') throw unreadable('A part has no "Content-Disposition: form-data"');
  if (!WHOLE_PARAMETERS.test(disposition)) throw unreadable('A name has a quote or a semicolon that is not escaped');
  const type = headers.get('content-type');
  const mediaType = MEDIA_TYPE.exec(mainValue(type))?.[0] ?? 'text/plain';
  const written = parameter(disposition, 'filename', decode) ?? '';
  const path = ENCODED_WORDS.test(written) ? decodeWords(written, decode) : textOf(written);
  return {
    name: textOf(parameter(disposition, 'name', decode) ?? '') || undefined,
    filename: path ? baseNameOf(path) : mediaType === 'application/octet-stream' ? '' : undefined,
    mediaType,
    charset: parameter(type, 'charset'),
    transferEncoding: headers.get('content-transfer-encoding')?.trim().toLowerCase() ?? '7bit',
  };
}

/** Its methods throw a 400, or what the handler throws. It is of no use afterwards. */
export class MultipartParser {
  readonly #delimiter: Buffer;
  readonly #handler: PartHandler;
  #state: 'preamble' | 'head' | 'content' | 'epilogue' = 'preamble';
  /** How much of a delimiter the last chunk ended with. The first one needs no line break before it. */
  #matched = CRLF.length;
  #head = '';

  constructor(boundary: string, handler: PartHandler) {
    this.#delimiter = Buffer.from(`${CRLF}--${boundary}`, 'latin1');
    this.#handler = handler;
  }

  write(chunk: Buffer): void {
    const delimiter = this.#delimiter;
    let at = this.#matched > 0 ? this.#continueDelimiter(chunk) : 0;
    for (let found = chunk.indexOf(delimiter, at); found >= 0; found = chunk.indexOf(delimiter, at)) {
      this.#take(chunk, at, found);
      this.#onDelimiter();
      at = found + delimiter.length;
    }
    // A delimiter has only one CR, so only the chunk's last one can begin it.
    const earliest = Math.max(at, chunk.length - delimiter.length + 1);
    let cut = chunk.length - 1;
    while (cut >= earliest && chunk[cut] !== CR) cut--;
    const isBegun = cut >= earliest && this.#matches(chunk, cut, 0, chunk.length - cut);
    this.#take(chunk, at, isBegun ? cut : chunk.length);
    if (isBegun) this.#matched = chunk.length - cut;
  }

  end(): void {
    if (this.#state !== 'epilogue') throw unreadable('Unexpected end of form');
  }

  #matches(chunk: Buffer, at: number, delimiterAt: number, length: number): boolean {
    return chunk.compare(this.#delimiter, delimiterAt, delimiterAt + length, at, at + length) === 0;
  }

  /** Returns how many of the chunk's bytes belong to it. */
  #continueDelimiter(chunk: Buffer): number {
    const matched = this.#matched;
    const length = Math.min(chunk.length, this.#delimiter.length - matched);
    this.#matched = 0;
    if (!this.#matches(chunk, 0, matched, length)) {
      this.#take(this.#delimiter, 0, matched);
      return 0;
    }
    if (matched + length === this.#delimiter.length) this.#onDelimiter();
    else this.#matched = matched + length;
    return length;
  }

  #onDelimiter(): void {
    if (this.#state === 'content') this.#handler.end();
    else if (this.#state !== 'preamble') throw unreadPart();
    this.#state = 'head';
    this.#head = '';
  }

  #take(chunk: Buffer, start: number, end: number): void {
    let at = start;
    while (this.#state === 'head' && at < end) at += this.#extendHead(chunk, at, Math.min(end, at + HEAD_STEP_BYTES));
    if (this.#state === 'content' && at < end) this.#handler.content(chunk.subarray(at, end));
  }

  /** Returns how many of the bytes belong to the head. */
  #extendHead(chunk: Buffer, start: number, end: number): number {
    const known = this.#head.length;
    const head = this.#head + chunk.toString('latin1', start, end);
    this.#head = head;
    if (head.startsWith('--')) {
      this.#state = 'epilogue';
      return end - start;
    }
    if (!BOUNDARY_END.test(head)) throw head[0] === '\n' ? unreadable('Its lines must end in CRLF') : unreadPart();
    const blankLine = head.indexOf(CRLF + CRLF, known - 3);
    const length = blankLine < 0 ? head.length : blankLine + 2 * CRLF.length;
    if (length > CRLF.length + MAX_HEAD_BYTES) throw malformedHeader();
    if (blankLine >= 0) {
      this.#state = 'content';
      this.#handler.begin(parseHead(head.slice(head.indexOf(CRLF) + CRLF.length, blankLine)));
    }
    return length - known;
  }
}
