// Answers that are files.
import { basename, dirname } from 'node:path';
import { finished, pipeline } from 'node:stream/promises';
import type { Response } from 'express';
import { codeOf, notFound, Refusal } from '../base/errors.js';
import type { AskedRange } from '../messaging/files/downloads.js';
import type { ByteRange } from '../store/sealed-files.js';

export interface Attachment {
  readonly name: string;
  readonly type: string;
  readonly size?: number;
  /** The part of `size` that the content is. */
  readonly range?: ByteRange;
}

const badRange = (): Refusal => new Refusal(416, 'bad_range', 'The range lies outside the file.');

/** The one range that the request asks for. As HTTP allows, any other `Range` gets the whole file. */
export function askedRange(
  response: Response,
  { size, sha256 }: { size: number; sha256: string },
): AskedRange | undefined {
  const { req: request } = response;
  const etag = `"${sha256}"`;
  response.setHeader('Accept-Ranges', 'bytes').setHeader('ETag', etag);
  const header = request.get('range') ?? '';
  if (!/^bytes=/i.test(header) || (request.get('if-range') ?? etag) !== etag) return undefined;
  const ranges = request.range(size, { combine: true });
  if (ranges === -1) {
    response.setHeader('Content-Range', `bytes */${size}`);
    throw badRange();
  }
  const only = Array.isArray(ranges) && ranges.length === 1 ? ranges[0] : undefined;
  return only && { start: only.start, end: only.end + 1, isSuffix: /=\s*-/.test(header) };
}

/** RFC 6266: the exact name for clients that read it, after a plain one for those that do not. */
function dispositionOf(name: string): string {
  const plain = name.replace(/[^\x20-\x7e]|["\\%]/gu, '_');
  if (plain === name) return `attachment; filename="${name}"`;
  const exact = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${plain}"; filename*=UTF-8''${exact}`;
}

/** Takes from `content` only as fast as the client reads. Rejects if the connection ends first. */
export async function sendAttachment(
  response: Response,
  { name, type, size, range }: Attachment,
  content: AsyncIterable<string | Uint8Array>,
): Promise<void> {
  response.setHeader('Content-Type', type);
  response.setHeader('Content-Disposition', dispositionOf(name));
  if (size !== undefined) response.setHeader('Content-Length', range ? range.end - range.start : size);
  if (range) response.status(206).setHeader('Content-Range', `bytes ${range.start}-${range.end - 1}/${size}`);
  let last: string | Uint8Array | undefined;
  // A client may hang up as soon as it has the last byte, so that byte must not leave before the response ends.
  async function* allButLast(): AsyncGenerator<string | Uint8Array> {
    for await (const chunk of content) {
      if (last !== undefined) yield last;
      last = chunk;
    }
  }
  if (response.req.method !== 'HEAD') await pipeline(allButLast, response, { end: false });
  await finished(response.end(last));
}

/** With Range and conditional requests. The type follows from the extension. */
export function sendRanges(response: Response, path: string): Promise<void> {
  return new Promise((resolve, reject) => {
    response.sendFile(basename(path), { root: dirname(path) }, (error?: Error & { status?: number }) => {
      if (!error || codeOf(error) === 'ECONNABORTED') resolve();
      else if (error.status === 404) reject(notFound('File'));
      else if (error.status === 416) reject(badRange());
      else if (error.status === 412) reject(new Refusal(412, 'precondition_failed', 'The file has changed.'));
      else reject(error);
    });
  });
}
