// The body of one request, across its preview and the rest.
import { invalid } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { SquidStall } from './squid-stall.js';
import type { IcapReader, IcapRequest } from './wire.js';

const MAX_PREVIEW_BYTES = MB;

export class Body {
  /** Until the client is asked for more, it takes a 204 whether or not it allows one. */
  isInPreview: boolean;
  /** Whether the client's next bytes are another request. */
  hasEnded: boolean;
  /** Set when reading failed, and the connection is of no further use. */
  isBroken = false;
  readonly stall: SquidStall | undefined;
  readonly #reader: IcapReader;
  readonly #askForRest: () => void;

  constructor(request: IcapRequest, reader: IcapReader, askForRest: () => void) {
    this.isInPreview = request.head.all('preview').length > 0;
    this.hasEnded = !request.hasBody;
    this.stall = SquidStall.mayBefall(request) ? new SquidStall() : undefined;
    this.#reader = reader;
    this.#askForRest = askForRest;
  }

  /** Stops once it has given more than `maxBytes`. Another call goes on from there. */
  async *read(maxBytes = Infinity): AsyncGenerator<Buffer> {
    for (let size = 0; !this.hasEnded && size <= maxBytes; ) {
      const bytes = await this.#next();
      if (bytes) {
        size += bytes.length;
        this.stall?.received(bytes);
        yield bytes;
      } else if (this.isInPreview && !this.#reader.sawIeof) {
        this.isInPreview = false;
        this.#askForRest();
      } else {
        this.hasEnded = true;
      }
    }
  }

  /** For an answer that needs no more than the preview. The client then sends no more. */
  async dropPreview(): Promise<void> {
    for (let size = 0; this.isInPreview && !this.hasEnded; ) {
      const bytes = await this.#next();
      this.hasEnded = bytes === undefined;
      size += bytes?.length ?? 0;
      if (size > MAX_PREVIEW_BYTES) throw invalid(`A preview has at most ${MAX_PREVIEW_BYTES / MB} MB.`);
    }
  }

  async #next(): Promise<Buffer | undefined> {
    try {
      return await this.#reader.content();
    } catch (error) {
      this.isBroken = true;
      throw error;
    }
  }
}
