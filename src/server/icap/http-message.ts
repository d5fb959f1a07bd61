// What the HTTP heads inside an ICAP request say about its body. None of it is trusted.
import { extensionOf, typesOfExtension } from '../../formats/file-type/types.js';
import { decodeWords, mainValue, parameter } from '../../formats/mail/headers.js';
import { decodeHexEscapes } from '../../formats/mail/transfer-encodings.js';
import { MAX_NAME_CHARS } from '../../scans/payload.js';
import { type Head, parseHead } from './head.js';
import type { IcapRequest } from './wire.js';

const MAX_CONTENT_TYPE_CHARS = 1024;
/** Streaming formats that the table of file types does not name. */
const SEGMENT_EXTENSIONS = ['m4s', 'ts', 'aac', 'cmfv', 'cmfa'];

export interface HttpMessage {
  readonly isUpload: boolean;
  /** Without the user, the parameters, the query and the fragment, any of which may hold a secret. */
  readonly url: string | undefined;
  readonly host: string | undefined;
  readonly name: string;
  /** With its parameters. */
  readonly contentType: string;
  /** In the order in which they were applied. */
  readonly encodings: readonly string[];
  readonly statedBytes: number;
  /** Why the body cannot be judged by itself. */
  readonly unexamined: string | undefined;
}

function urlOf(request: Head): URL | undefined {
  const target = request.startLine.split(/ +/)[1] ?? '';
  const whole = target.startsWith('/') ? `http://${request.all('host')[0] ?? 'unknown.invalid'}${target}` : target;
  const escaped = whole.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  return /^(https?|ftp):\/\//i.test(whole) && URL.canParse(escaped) ? new URL(escaped) : undefined;
}

/** The end of a long name is kept, since that has the extension. */
export const fileNameOf = (path: string): string => (path.split(/[/\\]/).at(-1) ?? '').slice(-MAX_NAME_CHARS);

const unescaped = (text: string): string => decodeHexEscapes(Buffer.from(text), '%').toString();

function isFragment(head: Head): boolean {
  const [range] = head.all('content-range');
  const status = /^HTTP\S* +(\d{3})/.exec(head.startLine)?.[1];
  if (status === undefined ? range === undefined : status !== '206') return false;
  const [, last, total] = /^bytes[ =]0-(\d+)\/(\d+)$/i.exec(range ?? '') ?? [];
  return Number(last) + 1 !== Number(total);
}

/** Players fetch a recording in ranges, and never put a file together from them. */
function isRecording(type: string, name: string): boolean {
  if (/^(audio|video)\//.test(type) || /^application\/(ogg|mp4)$/.test(type)) return true;
  const extension = extensionOf(name);
  const isNamedSo = SEGMENT_EXTENSIONS.includes(extension) || typesOfExtension(extension)[0]?.family === 'media';
  return isNamedSo && (type === '' || type.endsWith('/octet-stream'));
}

export function httpMessageOf({ method, requestHead, responseHead }: IcapRequest): HttpMessage {
  const request = parseHead(requestHead);
  const isUpload = method === 'REQMOD';
  const head = isUpload ? request : parseHead(responseHead);
  const url = urlOf(request);
  const path = url?.pathname.replace(/;[^/]*/g, '') ?? '';
  const stated = parameter(` ${head.all('content-disposition').join('; ')}`, 'filename');
  const name = fileNameOf(unescaped(stated ? decodeWords(stated) : path)) || (isUpload ? 'upload' : 'index');
  const types = head.all('content-type');
  // Browsers go by the last. Servers differ, and a form is not left shut because of that.
  const contentType = types.find((type) => /^multipart\//i.test(type)) ?? types.at(-1) ?? '';
  const codings = [...head.list('content-encoding'), ...head.list('transfer-encoding')];
  const isPartial = isFragment(head) && !isRecording(mainValue(contentType), name);
  return {
    isUpload,
    url: url && url.origin + path,
    host: url?.hostname,
    name,
    contentType: contentType.slice(0, MAX_CONTENT_TYPE_CHARS),
    encodings: codings.filter((coding) => coding !== 'identity' && coding !== 'chunked'),
    statedBytes: Number(/^\d{1,15}$/.exec(head.all('content-length')[0] ?? '')?.[0] ?? 0),
    unexamined: isPartial ? 'it is only a range of a file' : undefined,
  };
}
