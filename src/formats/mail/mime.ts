// Takes a MIME message apart. Every part is handed back as it was sent, with the type and charset that it declares.
import { gap, member, type Part, type UnpackBudget } from '../archive/part.js';
import { locatePkcs7 } from '../archive/pkcs7.js';
import { withoutMark } from '../encoding.js';
import { isMimePart } from '../file-type/mail-headers.js';
import { HEAD_BYTES } from '../file-type/text-shape.js';
import { decodeWords, type Entity, mainValue, parameter, readEntity } from './headers.js';
import { decodeBase64, decodeHexEscapes } from './transfer-encodings.js';

type Deadline = Pick<UnpackBudget, 'timeIsUp'>;

const MAX_MULTIPART_DEPTH = 32;
const MAX_PREAMBLE_BYTES = 64 * 1024;
const FIRST_DELIMITER = /^--(\S{1,200})[ \t\r]*$/m;
const LINE_FEED = 0x0a;
const DASH = 0x2d;

const NAMES_BY_TYPE = new Map([
  ['text/html', 'body.html'],
  ['text/plain', 'body.txt'],
  ['message/rfc822', 'message.eml'],
  ['message/global', 'message.eml'],
]);

export const subjectPart = (text: string): Part =>
  member('subject', Buffer.from(text), { role: 'text', origin: 'body' });

/** What lies between the delimiter lines, with what precedes the first and what follows the last. */
function* sectionsOf(body: Buffer, boundary: string): Generator<Buffer> {
  const delimiter = Buffer.from(`--${boundary}`, 'latin1');
  let start = 0;
  for (let at = body.indexOf(delimiter); at >= 0; ) {
    let end = at + delimiter.length;
    if (body[end] === DASH && body[end + 1] === DASH) end += 2;
    while (body[end] === 0x20 || body[end] === 0x09 || body[end] === 0x0d) end++;
    if ((at === 0 || body[at - 1] === LINE_FEED) && (end === body.length || body[end] === LINE_FEED)) {
      // The line break before a delimiter belongs to it.
      yield body.subarray(start, Math.max(start, at - (body[at - 2] === 0x0d ? 2 : 1)));
      start = end + 1;
    }
    const nextLine = body.indexOf(LINE_FEED, end);
    at = nextLine < 0 ? -1 : body.indexOf(delimiter, nextLine);
  }
  yield body.subarray(start);
}

/** A header that names no boundary, or one that is never used, must not hide the parts from a forgiving reader. */
function boundaryIn(body: Buffer, stated: string | undefined): string | undefined {
  if (stated !== undefined && body.includes(`--${stated}`, 0, 'latin1')) return stated;
  return FIRST_DELIMITER.exec(body.toString('latin1', 0, MAX_PREAMBLE_BYTES))?.[1] ?? stated;
}

function decodedBody({ fields, body }: Entity): Buffer {
  const encoding = mainValue(fields.get('content-transfer-encoding'));
  if (encoding === 'base64') return decodeBase64(body);
  return encoding === 'quoted-printable' ? decodeHexEscapes(body) : body;
}

function* leafParts({ fields }: Entity, bytes: Buffer, defaultType: string): Generator<Part> {
  const contentType = fields.get('content-type');
  const type = mainValue(contentType) || defaultType;
  const stated = parameter(fields.get('content-disposition'), 'filename') || parameter(contentType, 'name');
  const name = stated ? decodeWords(stated) : (NAMES_BY_TYPE.get(type) ?? 'part');

  if (type === 'message/partial') yield { kind: 'gap', reason: 'it is one part of a split message' };
  // One that is known by its bytes is opened, or found to be encrypted, in its turn.
  if (/^application\/(x-)?pkcs7-mime$/.test(type) && locatePkcs7(bytes) === undefined) {
    const form = parameter(contentType, 'smime-type')?.toLowerCase();
    if (form === 'signed-data') yield gap('damaged', name);
    else if (form !== 'certs-only') yield gap('encrypted', name);
  }
  const isBody = !stated && type.startsWith('text/');
  if (!stated && bytes.every((byte) => byte <= 0x20)) return;
  yield member(name, bytes, {
    // Markup keeps the role of a file, so that it is taken apart as a page is.
    role: isBody && type !== 'text/html' ? 'text' : undefined,
    type,
    charset: parameter(contentType, 'charset'),
    origin: isBody ? 'body' : 'attachment',
  });
}

function* entityParts(entity: Entity, depth: number, budget: Deadline, defaultType = 'text/plain'): Generator<Part> {
  if (entity.isAmbiguous) yield { kind: 'gap', reason: 'its headers disagree on how to decode it' };
  const contentType = entity.fields.get('content-type');
  const type = mainValue(contentType);
  const stated = parameter(contentType, 'boundary')?.trimEnd();
  const boundary = type.startsWith('multipart/') ? boundaryIn(entity.body, stated) : undefined;
  if (boundary === undefined) {
    yield* leafParts(entity, decodedBody(entity), defaultType);
    return;
  }
  if (depth === MAX_MULTIPART_DEPTH) {
    yield { kind: 'gap', reason: `its parts are nested more than ${MAX_MULTIPART_DEPTH} levels deep` };
    return;
  }
  if (type === 'multipart/encrypted') yield gap('encrypted');
  // A multipart body may not be encoded. Some are, and some only say so.
  const body = entity.body.includes(`--${boundary}`, 0, 'latin1') ? entity.body : decodedBody(entity);
  const partsType = type === 'multipart/digest' ? 'message/rfc822' : undefined;
  for (const section of sectionsOf(body, boundary)) {
    if (budget.timeIsUp) return;
    if (section.length > 0) yield* entityParts(readEntity(section), depth + 1, budget, partsType);
  }
}

/** Skips a byte order mark and blank lines, which mail programs do too. */
function withoutLead(whole: Buffer): Buffer {
  const bytes = withoutMark(whole);
  let at = 0;
  while (at < bytes.length && (bytes[at] as number) <= 0x20) at++;
  return bytes.subarray(at);
}

/** Skips what stands before the first header, such as a mailbox's separator. */
function fromFirstHeader(bytes: Buffer): Buffer {
  const head = bytes.toString('latin1', 0, HEAD_BYTES);
  return isMimePart(head) ? bytes.subarray(Math.max(0, head.search(/^[!-9;-~]+:/m))) : bytes;
}

export const readMessage = (bytes: Buffer): Entity => readEntity(fromFirstHeader(withoutLead(bytes)));

export function* messageParts(bytes: Buffer, budget: Deadline): Generator<Part> {
  const entity = readMessage(bytes);
  const subject = entity.fields.get('subject');
  if (subject) yield subjectPart(decodeWords(subject));
  yield* entityParts(entity, 0, budget);
}

/** A message starts at a "From " line that a header follows. */
export function* mailboxParts(whole: Buffer): Generator<Part> {
  const bytes = withoutLead(whole);
  const afterLine = (from: number): number => bytes.indexOf(LINE_FEED, from) + 1 || bytes.length;
  let start = bytes.toString('latin1', 0, 5) === 'From ' ? afterLine(0) : 0;
  let count = 0;
  for (let at = bytes.indexOf('\nFrom ', start); at >= 0; at = bytes.indexOf('\nFrom ', at + 1)) {
    const next = afterLine(at + 1);
    const isSeparator = /^From \S+ .{0,200}\d:\d\d.{0,200}\r?\n[\w-]+:/.test(
      bytes.toString('latin1', at + 1, Math.min(next + 80, at + 400)),
    );
    if (!isSeparator) continue;
    yield member(`message-${++count}.eml`, bytes.subarray(start, at), { type: 'eml' });
    start = next;
  }
  yield member(`message-${++count}.eml`, bytes.subarray(start), { type: 'eml' });
}
