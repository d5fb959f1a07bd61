import { detectType } from 'sallyport/formats';
import type { Child, ScanContext } from 'sallyport/plugin';
import { isProgramName, type PdfStream } from '#formats';

/** Streams of no known purpose that are scanned one by one, so that a hash can match. The rest join a batch. */
const MAX_LOOSE_STREAMS = 64;
const BATCH_BYTES = 4 * 1024 * 1024;
/** Past this much page content, a page stream is only checked for being a file of its own. */
const MAX_BATCHED_BYTES = 32 * 1024 * 1024;
/** Bytes that no text has, so that the engines that read prose leave drawing instructions alone. */
const BATCH_START = Buffer.alloc(256, Buffer.from([0x80, 0x01]));
/** Keeps a match from spanning two streams. */
const SEPARATOR = Buffer.alloc(8);
const FILE_FAMILIES = new Set(['executable', 'archive', 'document', 'mail']);
const SNIFF_BYTES = 512;
const NOT_DRAWING = /[^\t\n\r -~]|^(?:%PDF|\{\\rt|!<arch>)/;

const DECLARED: Partial<Record<PdfStream['purpose'], Pick<Child, 'type' | 'origin'>>> = {
  attachment: { origin: 'attachment' },
  form: { type: 'xml' },
};

function isFile(bytes: Buffer): boolean {
  const head = bytes.subarray(0, SNIFF_BYTES);
  // Drawing instructions are plain ASCII, and naming the type of each page's would cost more than unpacking it.
  return NOT_DRAWING.test(head.toString('latin1')) && FILE_FAMILIES.has(detectType(head).family);
}

/** Hands a PDF's streams to the host, without spending a member of the scan's budget on each page. */
export class StreamScanner {
  readonly #context: ScanContext;
  #batch: Buffer[] = [];
  #batchBytes = 0;
  #batches = 0;
  #batchedBytesLeft = MAX_BATCHED_BYTES;
  #looseStreamsLeft = MAX_LOOSE_STREAMS;

  constructor(context: ScanContext) {
    this.#context = context;
  }

  async scanAll(streams: readonly PdfStream[]): Promise<void> {
    const attachmentsFirst = streams.toSorted(
      (a, b) => Number(b.purpose === 'attachment') - Number(a.purpose === 'attachment'),
    );
    for (const stream of attachmentsFirst) {
      if (this.#context.timeIsUp) return this.#context.incomplete('time ran out before every stream was read');
      if (!(await this.#scan(stream))) return;
    }
    await this.#flush();
  }

  /** False means stop. */
  async #scan(stream: PdfStream): Promise<boolean> {
    const { purpose } = stream;
    const isPagePart = purpose === 'picture' || purpose === 'drawing';
    if (purpose === 'picture' || (isPagePart && this.#batchedBytesLeft <= 0)) {
      if (purpose === 'drawing')
        this.#context.note('Page content of a PDF past 32 MB was only checked for embedded files.');
      const head = stream.head();
      if (typeof head === 'string' || !isFile(head)) return true;
    }

    const name = stream.name ?? `object-${stream.objectNumber}${purpose === 'form' ? '.xml' : ''}`;
    const bytes = stream.read(this.#context.maxChildBytes);
    if (bytes === 'too-large') {
      this.#context.tooLarge(name);
      return this.#context.maxChildBytes > 0;
    }
    if (typeof bytes === 'string') {
      // A picture codec on a stream of no known purpose is a picture.
      if (bytes !== 'unsupported' || purpose !== 'other')
        this.#context.incomplete(`the stream could not be unpacked (${bytes})`, name);
      return true;
    }
    if (bytes.length === 0) return true;
    if (purpose === 'attachment') this.#reportAttachment(name, bytes);
    const standsAlone =
      purpose === 'attachment' || purpose === 'form' || isFile(bytes) || (!isPagePart && this.#looseStreamsLeft-- > 0);
    if (standsAlone) return this.#context.child({ name, content: bytes, ...DECLARED[purpose] });

    this.#batch.push(bytes, SEPARATOR);
    this.#batchBytes += bytes.length;
    this.#batchedBytesLeft -= bytes.length;
    return this.#batchBytes < BATCH_BYTES || this.#flush();
  }

  async #flush(): Promise<boolean> {
    if (this.#batch.length === 0) return true;
    const content = Buffer.concat([BATCH_START, ...this.#batch]);
    this.#batch = [];
    this.#batchBytes = 0;
    return this.#context.child({ name: `page-streams-${++this.#batches}`, content });
  }

  #reportAttachment(name: string, bytes: Buffer): void {
    const isProgram = isProgramName(name) || detectType(bytes).family === 'executable';
    this.#context.report({
      rule: isProgram ? 'attached-program' : 'attachment',
      description: isProgram ? 'A program or script is attached to the PDF.' : 'A file is attached to the PDF.',
      category: 'malware',
      severity: isProgram ? 'medium' : 'info',
      basis: 'heuristic',
      quote: name,
    });
  }
}
