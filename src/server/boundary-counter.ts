/** Counts the delimiters in a multipart body as it streams by. */
export class BoundaryCounter {
  count = 0;
  readonly #delimiter: Buffer;
  /** The last bytes seen, too few to hold a delimiter. The first one has no line break before it. */
  #tail: Buffer = Buffer.from('\r\n');

  constructor(boundary: string) {
    this.#delimiter = Buffer.from(`\r\n--${boundary}`);
  }

  add(chunk: Buffer): void {
    const overlap = this.#delimiter.length - 1;
    const seam = Buffer.concat([this.#tail, chunk.subarray(0, overlap)]);
    for (const bytes of [seam, chunk]) {
      for (let at = bytes.indexOf(this.#delimiter); at >= 0; at = bytes.indexOf(this.#delimiter, at + 1)) this.count++;
    }
    this.#tail = (chunk.length < overlap ? seam : chunk).subarray(-overlap);
  }
}
