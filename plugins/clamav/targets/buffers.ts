// The forms in which clamscan matches one file: as it is, and normalised.
import { type ClamType, laterTypeOf, MAX_HTML_BYTES } from './file-type.js';
import { normaliseHtml } from './html.js';
import { normaliseScripts } from './script.js';
import { normaliseText } from './text.js';

export interface TypedBuffer {
  readonly target: number;
  readonly bytes: Buffer;
}

/** Whether there are signatures that a buffer of this target type would be matched against. */
export type Wants = (target: number) => boolean;

const HTML = 3;
const MAIL = 4;
export const TEXT = 7;
const TARGETS: Readonly<Record<ClamType, number>> = {
  MSEXE: 1,
  MSOLE2: 2,
  MAIL,
  GRAPHICS: 5,
  GIF: 5,
  PNG: 5,
  JPEG: 5,
  TIFF: 5,
  ELF: 6,
  MACHO: 9,
  MACHO_UNIBIN: 9,
  PDF: 10,
  SWF: 11,
  JAVA: 12,
  BINARY_DATA: 14,
};

// clamscan's default limits.
const MIN_FILE_BYTES = 6;
const MAX_NO_TAGS_BYTES = 8 * 1024 * 1024;
const MAX_TEXT_BYTES = 20 * 1024 * 1024;

/** One byte for each unit, by clamscan's arithmetic, which is right for Latin-1 alone. */
function narrow(wide: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(wide.length >> 1);
  for (let at = 0; at < bytes.length; at++) bytes[at] = (wide[at * 2] as number) + ((wide[at * 2 + 1] as number) << 4);
  return bytes;
}

/** clamscan decodes a data: URI by making a mail of it. */
function asMail(uri: Buffer): Buffer {
  const comma = uri.indexOf(',');
  const type = uri.toString('latin1', 0, comma);
  const encoding = type.includes(';base64') ? 'Content-transfer-encoding: base64\n' : '';
  const headers = `From html-normalise\nContent-type: ${type}\n${encoding}\n`;
  return Buffer.concat([Buffer.from(headers, 'latin1'), uri.subarray(comma + 1)]);
}

function* pageBuffers(page: Buffer, wants: Wants): Generator<TypedBuffer> {
  if (![HTML, MAIL, TEXT].some(wants)) return;
  const { noComment, noTags, scripts, dataUris } = normaliseHtml(page);
  yield { target: HTML, bytes: noComment };
  if (page.length <= MAX_NO_TAGS_BYTES) yield { target: HTML, bytes: noTags };
  for (const uri of dataUris) yield { target: MAIL, bytes: asMail(uri) };
  if (scripts.length === 0) return;
  const bytes = normaliseScripts(scripts);
  yield { target: HTML, bytes };
  yield { target: TEXT, bytes };
}

/** The raw form is `bytes` itself. */
export function* buffersOf(bytes: Buffer, type: ClamType, wants: Wants): Generator<TypedBuffer> {
  if (bytes.length < MIN_FILE_BYTES || type === 'IGNORED') return;
  const later = wants(HTML) || wants(MAIL) || wants(TEXT) ? laterTypeOf(bytes, type) : undefined;
  const isPage = (type.startsWith('HTML') || later === 'HTML') && bytes.length <= MAX_HTML_BYTES;
  // A page that is known by its start is matched in its normalised forms only.
  if (type !== 'HTML' || !isPage) yield { target: TARGETS[later === 'MAIL' ? later : type] ?? 0, bytes };
  if (isPage) yield* pageBuffers(type === 'HTML_UTF16' ? narrow(bytes) : bytes, wants);
  else if (type.startsWith('TEXT') && bytes.length <= MAX_TEXT_BYTES && wants(TEXT))
    yield { target: TEXT, bytes: normaliseText(bytes) };
}
