// Reads a multipart upload as a stream: one file, hashed on its way to the spool, and a few small fields.
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { invalid } from '../base/errors.js';
import { KB } from '../base/units.js';
import { MAX_NAME_CHARS } from '../scans/payload.js';
import { fileTooLarge, inMemory, MAX_MEMORY_BYTES, type Spool, type Spooled } from '../store/spool.js';
import { assertIdentityEncoding, bodyCutShort } from './body.js';
import { boundaryOf, MultipartParser, type PartHandler, type PartHead, textOfField } from './multipart.js';

const MAX_FIELDS = 20;
const MAX_FIELD_BYTES = 8 * KB;
/** Room for boundaries, headers and fields beside the file. */
const ENVELOPE_BYTES = 256 * KB;
const EXPECTED = 'Send multipart/form-data with the file in a part named "file", as in curl -F file=@name.';
/** A part has one of these when its sender said nothing. */
const DEFAULT_MEDIA_TYPES = ['text/plain', 'application/octet-stream'];
const MAX_MEDIA_TYPE_CHARS = 255;
const PLAIN_ENCODINGS = ['7bit', '8bit', 'binary'];
/** So many chunks may wait for the disk before the request is paused. */
const WAITING_CHUNKS = 4;

export interface Upload extends Spooled {
  readonly name: string;
  /** The part's `Content-Type`, under which the caller may well serve the file later. */
  readonly mediaType: string | undefined;
  readonly fields: Readonly<Record<string, string>>;
  readonly fieldCount: number;
}

/** Browsers and curl write these three characters of a file name as percent escapes, and no others. */
const unescapeName = (name: string): string => name.replace(/%(?:22|0D|0A)/g, decodeURIComponent);

function assertIsTheFile({ name, transferEncoding }: PartHead, hasFile: boolean): void {
  // A second file must not go unscanned behind the first one's verdict.
  if (hasFile) throw invalid('Send one file a request.');
  if (name !== 'file') throw invalid(EXPECTED);
  // The verdict would be on the encoded text, and not on the file.
  if (!PLAIN_ENCODINGS.includes(transferEncoding)) {
    throw invalid('Send the file as it is, with no Content-Transfer-Encoding.');
  }
}

/** Most files are small, and are gathered with no stream. One that outgrows memory goes on to the spool. */
class UploadReader implements PartHandler {
  readonly #request: IncomingMessage;
  readonly #spool: Spool;
  readonly #maxBytes: number;
  readonly #fields: Record<string, string> = Object.create(null);
  #fieldCount = 0;
  #head: PartHead | undefined;
  /** Of the current part. */
  #chunks: Buffer[] = [];
  #size = 0;
  #name: string | undefined;
  #mediaType: string | undefined;
  #stream: Readable | undefined;
  #file: Spooled | Promise<Spooled> | undefined;
  #fail: (error: unknown) => void = () => {};

  constructor(request: IncomingMessage, spool: Spool, maxBytes: number) {
    this.#request = request;
    this.#spool = spool;
    this.#maxBytes = maxBytes;
  }

  async read(): Promise<Upload> {
    try {
      await this.#parse();
      if (!this.#file) throw invalid(`The request has no file. ${EXPECTED}`);
      const { source, size, sha256 } = this.#file instanceof Promise ? await this.#file : this.#file;
      return {
        source,
        size,
        sha256,
        name: this.#name as string,
        mediaType: this.#mediaType,
        fields: this.#fields,
        fieldCount: this.#fieldCount,
      };
    } catch (error) {
      this.#stream?.destroy();
      const taken = await Promise.resolve(this.#file).catch(() => undefined);
      if (taken) await this.#spool.discard(taken);
      throw error;
    } finally {
      // The request, and this with it, may last until a full collection.
      this.#file = undefined;
    }
  }

  begin(head: PartHead): void {
    this.#head = head;
    this.#size = 0;
    if (head.filename === undefined) {
      if (++this.#fieldCount > MAX_FIELDS) throw invalid(`An upload has at most ${MAX_FIELDS} form fields.`);
      if (head.name === 'file') throw invalid(`The part "file" has no file name. ${EXPECTED}`);
      return;
    }
    assertIsTheFile(head, this.#name !== undefined);
    this.#name = unescapeName(head.filename);
    if (this.#name.length > MAX_NAME_CHARS) throw invalid(`A file name has at most ${MAX_NAME_CHARS} characters.`);
    if (!DEFAULT_MEDIA_TYPES.includes(head.mediaType)) this.#mediaType = head.mediaType.slice(0, MAX_MEDIA_TYPE_CHARS);
  }

  content(bytes: Buffer): void {
    this.#size += bytes.length;
    if (this.#head?.filename === undefined) {
      if (this.#size > MAX_FIELD_BYTES) throw invalid(`A form field has at most ${MAX_FIELD_BYTES} bytes.`);
    } else if (this.#size > this.#maxBytes) {
      throw fileTooLarge(this.#maxBytes);
    }
    this.#chunks.push(bytes);
    if (this.#size > MAX_MEMORY_BYTES) this.#spill();
  }

  end(): void {
    const head = this.#head as PartHead;
    const chunks = this.#chunks.splice(0);
    if (head.filename === undefined) this.#fields[head.name ?? ''] = textOfField(Buffer.concat(chunks), head);
    else if (!this.#stream) this.#file = inMemory(chunks);
    else {
      this.#stream.push(null);
      this.#request.resume();
    }
  }

  #parse(): Promise<void> {
    const request = this.#request;
    const parser = new MultipartParser(boundaryOf(request.headers['content-type'] ?? '', EXPECTED), this);
    let received = 0;
    return new Promise((resolve, reject) => {
      const take = (chunk: Buffer): void => {
        try {
          parser.write(chunk);
          received += chunk.length;
          if (received > this.#maxBytes + ENVELOPE_BYTES) throw fileTooLarge(this.#maxBytes);
        } catch (error) {
          this.#fail(error);
        }
      };
      const end = (): void => {
        try {
          parser.end();
          resolve();
        } catch (error) {
          reject(error);
        }
      };
      this.#fail = (error) => {
        request.off('data', take).off('end', end);
        reject(error);
      };
      request
        .on('data', take)
        .on('end', end)
        .on('error', () => this.#fail(bodyCutShort()));
    });
  }

  #spill(): void {
    if (!this.#stream) {
      const read = (): void => void this.#request.resume();
      this.#stream = new Readable({ objectMode: true, highWaterMark: WAITING_CHUNKS, read });
      this.#file = this.#spool.take(this.#stream, this.#maxBytes);
      this.#file.catch(this.#fail);
    }
    for (const chunk of this.#chunks.splice(0)) if (!this.#stream.push(chunk)) this.#request.pause();
  }
}

/** Hands the whole upload to `use`, and deletes its temporary file afterwards, unless `use` has kept it. */
export async function withUpload<Result>(
  request: IncomingMessage,
  spool: Spool,
  maxBytes: number,
  use: (upload: Upload) => Promise<Result>,
): Promise<Result> {
  assertIdentityEncoding(request);
  if (Number(request.headers['content-length']) > maxBytes + ENVELOPE_BYTES) throw fileTooLarge(maxBytes);
  const upload = await new UploadReader(request, spool, maxBytes).read();
  try {
    return await use(upload);
  } finally {
    if ('path' in upload.source) await spool.discard(upload);
  }
}
