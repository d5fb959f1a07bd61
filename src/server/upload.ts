// Reads a multipart upload as a stream: one file, hashed on its way to the spool, and a few small fields.
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import busboy, { type Busboy } from 'busboy';
import { invalid, messageOf, Refusal } from '../base/errors.js';
import { KB } from '../base/units.js';
import { MAX_NAME_CHARS } from '../scans/payload.js';
import { fileTooLarge, type Spool, type Spooled } from '../store/spool.js';
import { assertIdentityEncoding, bodyCutShort } from './body.js';
import { BoundaryCounter } from './boundary-counter.js';

const MAX_FIELDS = 20;
const MAX_FIELD_BYTES = 8 * KB;
/** Room for boundaries, headers and fields beside the file. */
const ENVELOPE_BYTES = 256 * KB;
const EXPECTED = 'Send multipart/form-data with the file in a part named "file", as in curl -F file=@name.';
const UNREAD_PART = 'The multipart body has a part that cannot be read, or its boundary occurs inside the file.';
/** A part has one of these when its sender said nothing. */
const DEFAULT_MEDIA_TYPES = ['text/plain', 'application/octet-stream'];
const MAX_MEDIA_TYPE_CHARS = 255;
const PLAIN_ENCODINGS = ['7bit', '8bit', 'binary'];

export interface Upload extends Spooled {
  readonly name: string;
  /** The part's `Content-Type`, under which the caller may well serve the file later. */
  readonly mediaType: string | undefined;
  readonly fields: Readonly<Record<string, string>>;
}

/** Browsers and curl write these three characters of a file name as percent escapes, and no others. */
const unescapeName = (name: string): string => name.replace(/%(22|0D|0A)/g, (escaped) => decodeURIComponent(escaped));

function openParser(request: IncomingMessage): Busboy {
  if (!/^multipart\/form-data/i.test(request.headers['content-type'] ?? '')) throw invalid(EXPECTED);
  try {
    const limits = { fields: MAX_FIELDS, fieldSize: MAX_FIELD_BYTES };
    return busboy({ headers: request.headers, defParamCharset: 'utf8', limits });
  } catch (error) {
    throw invalid(`${messageOf(error)}. ${EXPECTED}`);
  }
}

function boundaryOf({ headers }: IncomingMessage): string {
  const [, quoted, bare] = /;\s*boundary=(?:"((?:[^"\\]|\\.)*)"|([^;\s]+))/i.exec(headers['content-type'] ?? '') ?? [];
  return quoted?.replace(/\\(.)/g, '$1') ?? bare ?? '';
}

async function readUpload(request: IncomingMessage, spool: Spool, maxBytes: number): Promise<Upload> {
  assertIdentityEncoding(request);
  if (Number(request.headers['content-length']) > maxBytes + ENVELOPE_BYTES) throw fileTooLarge(maxBytes);
  const parser = openParser(request);
  const fields: Record<string, string> = Object.create(null);
  const boundaries = new BoundaryCounter(boundaryOf(request));
  let parts = 0;
  let name = '';
  let mediaType: string | undefined;
  let taking: Promise<Spooled> | undefined;
  const parsed = new Promise<void>((resolve, reject) => {
    let received = 0;
    parser.on('file', (field: string, stream: Readable, { filename = '', encoding, mimeType }) => {
      parts++;
      stream.on('error', () => {});
      // A second file must not go unscanned behind the first one's verdict.
      if (field !== 'file' || taking) return reject(invalid(taking ? 'Send one file a request.' : EXPECTED));
      // The verdict would be on the encoded text, and not on the file.
      if (!PLAIN_ENCODINGS.includes(encoding.trim())) {
        return reject(invalid('Send the file as it is, with no Content-Transfer-Encoding.'));
      }
      name = unescapeName(filename);
      if (name.length > MAX_NAME_CHARS) return reject(invalid(`A file name has at most ${MAX_NAME_CHARS} characters.`));
      mediaType = DEFAULT_MEDIA_TYPES.includes(mimeType) ? undefined : mimeType.slice(0, MAX_MEDIA_TYPE_CHARS);
      taking = spool.take(stream, maxBytes);
      taking.catch(reject);
    });
    parser.on('field', (field, value, { valueTruncated }) => {
      parts++;
      if (field === 'file') return reject(invalid(`The part "file" has no file name. ${EXPECTED}`));
      if (valueTruncated) return reject(invalid(`A form field has at most ${MAX_FIELD_BYTES} bytes.`));
      fields[field] = value;
    });
    parser.on('fieldsLimit', () => reject(invalid(`An upload has at most ${MAX_FIELDS} form fields.`)));
    parser.on('error', (error) => reject(invalid(`The multipart body cannot be read: ${messageOf(error)}.`)));
    parser.once('close', resolve);
    request.once('error', () => reject(bodyCutShort()));
    request.pipe(parser);
    request.on('data', (chunk: Buffer) => {
      boundaries.add(chunk);
      received += chunk.length;
      if (received > maxBytes + ENVELOPE_BYTES) reject(fileTooLarge(maxBytes));
    });
  });
  try {
    await parsed;
    // The parser passes over a part that it cannot read, and ends a file at whatever looks like the boundary.
    if (boundaries.count > parts + 1) throw invalid(UNREAD_PART);
    if (!taking) throw invalid(`The request has no file. ${EXPECTED}`);
    return { ...(await taking), name, mediaType, fields };
  } catch (error) {
    request.unpipe(parser);
    parser.destroy(error as Error);
    const taken = await taking?.catch(() => undefined);
    if (taken) await spool.discard(taken);
    // The file's stream reports a body that stops short in the parser's words.
    const isCutShort = !(error instanceof Refusal) && messageOf(error).startsWith('Unexpected end');
    throw isCutShort ? bodyCutShort() : error;
  }
}

/** Hands the whole upload to `use`, and deletes its temporary file afterwards, unless `use` has kept it. */
export async function withUpload<Result>(
  request: IncomingMessage,
  spool: Spool,
  maxBytes: number,
  use: (upload: Upload) => Promise<Result>,
): Promise<Result> {
  const upload = await readUpload(request, spool, maxBytes);
  try {
    return await use(upload);
  } finally {
    await spool.discard(upload);
  }
}
