// Reads what an ICAP client sends (RFC 3507). `Encapsulated` gives the offsets of the HTTP heads, and of the body:
//
//   RESPMOD icap://host/scan ICAP/1.0   Encapsulated: req-hdr=0, res-hdr=137, res-body=296   (blank line)
//   [HTTP request head][HTTP response head]  [size in hex]CRLF[bytes]CRLF ...  0CRLF CRLF
//
// With `Preview`, the client stops at a first chunk of size 0 and waits, unless that chunk says `ieof`.
import { invalid, Refusal } from '../../base/errors.js';
import { KB } from '../../base/units.js';
import { type Head, parseHead } from './head.js';

export const MAX_ICAP_HEAD_BYTES = 64 * KB;
/** The request's and the response's together. */
export const MAX_HTTP_HEADS_BYTES = 512 * KB;
const MAX_CHUNK_LINE_BYTES = KB;
const LINE_FEED = 0x0a;

const LAYOUTS = {
  OPTIONS: /^(opt|null)-body$/,
  REQMOD: /^(req-hdr,)?(req|null)-body$/,
  RESPMOD: /^(req-hdr,)?(res-hdr,)?(res|null)-body$/,
};

export interface IcapRequest {
  readonly method: keyof typeof LAYOUTS;
  /** The path of its URI, without slashes around it. */
  readonly service: string;
  readonly head: Head;
  readonly requestHead: Buffer | undefined;
  readonly responseHead: Buffer | undefined;
  readonly hasBody: boolean;
}

/** Resolves with the next bytes, or with undefined once the client has sent all. */
export type Receive = () => Promise<Buffer | undefined>;

function sectionsOf(head: Head, method: IcapRequest['method']): { name: string; offset: number }[] {
  const stated = head.list('encapsulated');
  if (stated.length === 0 && method === 'OPTIONS') return [{ name: 'null-body', offset: 0 }];
  const sections = stated.map((entry) => {
    const [, name = '', offset] = /^([a-z-]+) ?= ?(\d+)$/.exec(entry) ?? [];
    return { name, offset: Number(offset) };
  });
  const isInOrder = sections.every(({ offset }, at) =>
    at === 0 ? offset === 0 : offset > Number(sections[at - 1]?.offset),
  );
  if (!isInOrder || !LAYOUTS[method].test(sections.map(({ name }) => name).join())) {
    throw invalid(`The Encapsulated header is missing, or does not fit ${method}.`);
  }
  if (Number(sections.at(-1)?.offset) > MAX_HTTP_HEADS_BYTES) {
    throw invalid(`The HTTP headers have at most ${MAX_HTTP_HEADS_BYTES / KB} KB.`);
  }
  return sections;
}

/** Pulls bytes only as they are needed, so a client that pipelines is held back while its requests wait. */
export class IcapReader {
  /** Whether the last run of chunks ended in `ieof`. */
  sawIeof = false;
  readonly #receive: Receive;
  #buffer: Buffer = Buffer.alloc(0);
  #leftInChunk = 0;
  #isLineEndOwed = false;

  constructor(receive: Receive) {
    this.#receive = receive;
  }

  /** Resolves with false when the input ends between two requests. */
  async hasRequest(): Promise<boolean> {
    for (;;) {
      const start = this.#buffer.findIndex((byte) => byte !== LINE_FEED && byte !== 0x0d);
      this.#take(start < 0 ? this.#buffer.length : start);
      if (start >= 0) return true;
      if (!(await this.#fill())) return false;
    }
  }

  /** All of a request but its body. */
  async request(): Promise<IcapRequest> {
    const head = parseHead(await this.#paragraph());
    const [, word = '', uri = '', version] = /^(\S+) +(\S+) +ICAP\/(\S+)$/.exec(head.startLine) ?? [];
    if (version === undefined) throw invalid('This port speaks ICAP.');
    if (version !== '1.0') throw new Refusal(505, 'invalid_request', 'This port speaks ICAP/1.0.');
    if (!Object.hasOwn(LAYOUTS, word)) {
      throw new Refusal(501, 'invalid_request', 'The methods are OPTIONS, REQMOD and RESPMOD.');
    }
    const method = word as IcapRequest['method'];
    const sections = sectionsOf(head, method);
    const heads = await this.#exactly(Number(sections.at(-1)?.offset));
    const section = (wanted: string): Buffer | undefined => {
      const at = sections.findIndex(({ name }) => name === wanted);
      return at < 0 ? undefined : heads.subarray(sections[at]?.offset, sections[at + 1]?.offset);
    };
    return {
      method,
      service: /^(?:icaps?:\/\/[^/]*)?\/?([^?]*)/i.exec(uri)?.[1]?.replace(/\/$/, '') ?? '',
      head,
      requestHead: section('req-hdr'),
      responseHead: section('res-hdr'),
      hasBody: sections.at(-1)?.name !== 'null-body',
    };
  }

  /** The next bytes of a body, or undefined at a chunk of size 0. */
  async content(): Promise<Buffer | undefined> {
    // All that a packet holds is handed on at once, so that tiny chunks do not each cost a promise.
    const pieces: Buffer[] = [];
    for (;;) {
      if (this.#leftInChunk > 0 && this.#buffer.length > 0) {
        const piece = this.#take(this.#leftInChunk);
        pieces.push(piece);
        this.#leftInChunk -= piece.length;
        continue;
      }
      const end = this.#buffer.subarray(0, MAX_CHUNK_LINE_BYTES).indexOf(LINE_FEED);
      const line = end < 0 ? undefined : this.#buffer.toString('latin1', 0, end).trim();
      if (line !== undefined && this.#isLineEndOwed) {
        if (line !== '') throw invalid('A chunk is longer than its size says.');
        this.#isLineEndOwed = false;
        this.#take(end + 1);
        continue;
      }
      const size =
        line === undefined ? 0 : Number.parseInt(/^0*([\da-f]{1,12})[ \t]*(?:;|$)/i.exec(line)?.[1] ?? '', 16);
      if (Number.isNaN(size) || (end < 0 && this.#buffer.length >= MAX_CHUNK_LINE_BYTES)) {
        throw invalid("A chunk's size cannot be read.");
      }
      if (size > 0) {
        this.#take(end + 1);
        this.#leftInChunk = size;
        this.#isLineEndOwed = true;
      } else if (pieces.length > 0) {
        return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
      } else if (line === undefined) {
        await this.#need();
      } else {
        this.sawIeof = /;\s*ieof\b/i.test(line);
        await this.#paragraph();
        return undefined;
      }
    }
  }

  /** Up to and with the next blank line. */
  async #paragraph(): Promise<Buffer> {
    for (let from = 0; ; await this.#need()) {
      const text = this.#buffer.toString('latin1', from, MAX_ICAP_HEAD_BYTES);
      const blank = /\n\r?\n/.exec(text);
      if (blank) return this.#take(from + blank.index + blank[0].length);
      if (this.#buffer.length >= MAX_ICAP_HEAD_BYTES) {
        throw invalid(`The ICAP headers have at most ${MAX_ICAP_HEAD_BYTES / KB} KB.`);
      }
      from = Math.max(0, this.#buffer.length - 2);
    }
  }

  async #exactly(length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(length);
    for (let at = 0; at < length; ) {
      if (this.#buffer.length === 0) await this.#need();
      at += this.#take(length - at).copy(bytes, at);
    }
    return bytes;
  }

  #take(length: number): Buffer {
    const taken = this.#buffer.subarray(0, length);
    this.#buffer = this.#buffer.subarray(taken.length);
    return taken;
  }

  async #fill(): Promise<boolean> {
    const bytes = await this.#receive();
    if (bytes) this.#buffer = this.#buffer.length === 0 ? bytes : Buffer.concat([this.#buffer, bytes]);
    return bytes !== undefined;
  }

  async #need(): Promise<void> {
    if (!(await this.#fill())) throw invalid('The request ended early.');
  }
}
