// A thread works through a batch of scans without waking the host's own thread. So that a slow scan holds up no other,
// it leaves each report in shared memory before it goes on, and the host can end the batch at the scan that is running.
import { KB } from '../../base/units.js';

/** A batch whose reports outgrow this ends early. */
const SLOT_BYTES = 128 * KB;
const CLOSED = -1;

export interface BatchMemory {
  /** For each slot, its reports as lines of JSON. */
  readonly lines: SharedArrayBuffer;
  /** For each slot, how many bytes those take, or `CLOSED`. */
  readonly lengths: Int32Array;
}

export const batchMemory = (slots: number): BatchMemory => ({
  lines: new SharedArrayBuffer(slots * SLOT_BYTES),
  lengths: new Int32Array(new SharedArrayBuffer(slots * Int32Array.BYTES_PER_ELEMENT)),
});

export class Batches {
  readonly #lines: Buffer;
  readonly #lengths: Int32Array;

  constructor({ lines, lengths }: BatchMemory) {
    this.#lines = Buffer.from(lines);
    this.#lengths = lengths;
  }

  open(slot: number): void {
    Atomics.store(this.#lengths, slot, 0);
  }

  /** On the thread. If it returns false, the report was not taken, and the next scan must not begin. */
  append(slot: number, json: string): boolean {
    const length = Atomics.load(this.#lengths, slot);
    const line = `${json}\n`;
    if (length === CLOSED || length + Buffer.byteLength(line) > SLOT_BYTES) return false;
    const written = this.#lines.write(line, slot * SLOT_BYTES + length);
    return Atomics.compareExchange(this.#lengths, slot, length, length + written) === length;
  }

  /** Returns the reports so far. The scan that follows them is the thread's last. */
  close(slot: number): string[] {
    const length = Atomics.exchange(this.#lengths, slot, CLOSED);
    const start = slot * SLOT_BYTES;
    return length > 0 ? this.#lines.toString('utf8', start, start + length - 1).split('\n') : [];
  }
}
