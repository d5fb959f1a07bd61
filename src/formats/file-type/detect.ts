import { countControls, decodeText, detectWideEncoding, isNarrowText, isPaddedProse } from '../encoding.js';
import type { FileType } from './file-type.js';
import { tellingMailHeaders } from './mail-headers.js';
import { matchSignature } from './signatures.js';
import { declaredType, scriptByExtension, textType } from './text-type.js';
import { extensionOf, TYPES, type TypeId } from './types.js';

const HEAD_BYTES = 4096;
/** Readers accept a PDF whose header lies this far in. */
const PDF_HEADER_WINDOW_BYTES = 1024 + '%PDF-'.length;
const MARKUP_EXTENSIONS = new Set([...TYPES.html.extensions, ...TYPES.svg.extensions]);

const isBlank = (byte: number | undefined): boolean =>
  byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09 || byte === 0;

/** The first characters that say something: any amount of blank padding is skipped, and NULs are dropped. */
function narrowHead(bytes: Buffer): string {
  let start = 0;
  while (isBlank(bytes[start])) start++;
  const mailHeaders = bytes.length - start > HEAD_BYTES ? tellingMailHeaders(bytes, start) : undefined;
  return mailHeaders ?? decodeText(bytes.subarray(start, start + HEAD_BYTES), 'utf-8').replaceAll('\0', '');
}

/** Interpreters and browsers read past NULs and stray bytes, so those do not make a script binary. */
function isDamagedScript(head: string, extension: string): boolean {
  if (head === '') return false;
  if (declaredType(head) !== undefined) return true;
  const isNamedSo = scriptByExtension(extension) !== undefined || MARKUP_EXTENSIONS.has(extension);
  const firstLine = head.split('\n', 1)[0] as string;
  return isNamedSo && (isNarrowText(Buffer.from(head)) || /^[\t\r -~]{8,}$/.test(firstLine));
}

function isPdf(bytes: Buffer, isText: boolean, extension: string): boolean {
  const header = bytes.subarray(0, PDF_HEADER_WINDOW_BYTES).indexOf('%PDF-');
  if (header < 0) return false;
  if (!isText) return true;
  // A script or a mail that holds a PDF keeps its own type; the PDF is then found as a file inside it.
  if (header > 0 && (declaredType(narrowHead(bytes)) ?? scriptByExtension(extension))) return false;
  if (header === 0 && scriptByExtension(extension) === undefined && bytes.includes('%%EOF')) return true;
  return bytes.includes('obj', header) && bytes.includes('/Root', header);
}

/** Nothing opens images and media, so text must not get to hide behind their magic. */
function isTextBehindMagic(id: TypeId, bytes: Buffer, extension: string): boolean {
  const { family } = TYPES[id];
  if (family !== 'image' && family !== 'media' && family !== 'data' && id !== 'dos') return false;
  if (id !== 'sqlite' && isPaddedProse(bytes)) return true;
  if (countControls(bytes.subarray(0, 64)) === 0 && countControls(bytes.subarray(0, HEAD_BYTES)) === 0) return true;
  return scriptByExtension(extension) !== undefined && isNarrowText(bytes) && isNarrowText(bytes.subarray(-HEAD_BYTES));
}

function detectId(bytes: Buffer, extension: string): TypeId {
  if (bytes.length === 0) return 'empty';
  const signed = matchSignature(bytes);
  if (signed && !isTextBehindMagic(signed, bytes, extension)) return signed;

  const wide = detectWideEncoding(bytes);
  if (wide) return textType(decodeText(bytes.subarray(0, 2 * HEAD_BYTES), wide), extension);
  const head = narrowHead(bytes);
  const isText = isNarrowText(bytes) || head.startsWith('{\\rt') || isDamagedScript(head, extension);
  if (isPdf(bytes, isText, extension)) return 'pdf';
  return isText || isPaddedProse(bytes) ? textType(head, extension) : 'binary';
}

/** Tells a file's type from its bytes. The name only decides among text formats. */
export function detectType(bytes: Buffer, name = ''): FileType {
  return TYPES[detectId(bytes, extensionOf(name))];
}
