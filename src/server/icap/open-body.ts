// Turns a body into the files that its receiver would get. It runs on a thread, so a large one holds up nobody else.
import { readFile } from 'node:fs/promises';
import { mainValue, parameter } from '../../formats/mail/headers.js';
import type { Spooled } from '../../store/spool.js';
import { decode } from './content-encoding.js';
import { openMultipart, openUrlEncoded, type Piece, Pieces } from './forms.js';
import type { HttpMessage } from './http-message.js';

export interface OpenRequest {
  readonly source: Spooled['source'];
  readonly message: HttpMessage;
  readonly maxBytes: number;
  readonly timeoutMs: number;
}

export type Opened = { readonly pieces: readonly Piece[]; readonly unexamined: string | undefined } | 'too-large';

export default async function openBody({ source, message, maxBytes, timeoutMs }: OpenRequest): Promise<Opened> {
  const deadline = performance.now() + timeoutMs;
  const budget = {
    maxChildBytes: maxBytes,
    get timeIsUp(): boolean {
      return performance.now() > deadline;
    },
  };
  const raw = 'path' in source ? await readFile(source.path) : Buffer.from(source.bytes);
  const decoded = await decode(raw, message.encodings, budget);
  if (decoded === 'too-large') return decoded;

  const { bytes } = decoded;
  const { name, contentType, isUpload } = message;
  const mediaType = mainValue(contentType);
  const boundary = parameter(contentType, 'boundary')?.trimEnd() ?? '';
  const pieces = new Pieces();
  let isOpened = false;
  if (mediaType.startsWith('multipart/')) {
    // A download is also saved as it is.
    isOpened = openMultipart(bytes, contentType, boundary, pieces, budget) && isUpload;
  } else if (isUpload && mediaType === 'application/x-www-form-urlencoded') {
    isOpened = openUrlEncoded(bytes, pieces);
  }
  if (!isOpened) pieces.addFile({ name, bytes, mediaType });
  for (const trailing of decoded.trailing) pieces.addFile({ name: '(trailing data)', bytes: trailing });
  const found = pieces.finish();
  const unexamined = message.unexamined ?? decoded.unexamined ?? pieces.unexamined;
  return { pieces: found.length === 0 && unexamined ? [{ name, bytes: raw }] : found, unexamined };
}
