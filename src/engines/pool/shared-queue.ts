// A ring of frames in shared memory. One thread adds to it, and any may take from it. It has no lock, so a thread that
// is stuck or dead holds up no other.
import { LENGTH_BYTES } from './frames.js';

/** Counts of bytes, which wrap around at 2^32, and of frames. */
const TAKEN = 0;
const ADDED = 1;
const FRAMES = 2;
const COUNTS_BYTES = 16;

export function queueMemory(minBytes: number): SharedArrayBuffer {
  // A power of two, so that positions stay right when the counts wrap around.
  return new SharedArrayBuffer(COUNTS_BYTES + 2 ** Math.ceil(Math.log2(minBytes)));
}

/** Rounded up, so that no frame's length is split by the ring's end. */
const roomFor = (length: number): number => (length + LENGTH_BYTES - 1) & -LENGTH_BYTES;

/** As much as fits. `Buffer.copy` goes through shared memory byte by byte. */
function copy(source: Buffer, target: Buffer): number {
  const length = Math.min(source.length, target.length);
  target.fill(source, 0, length);
  return length;
}

export class SharedQueue {
  readonly #counts: Int32Array;
  readonly #ring: Buffer;

  constructor(memory: SharedArrayBuffer) {
    this.#counts = new Int32Array(memory, 0, FRAMES + 1);
    this.#ring = Buffer.from(memory, COUNTS_BYTES);
  }

  /** Too high for a moment while a frame is being added or taken. */
  get size(): number {
    return Atomics.load(this.#counts, FRAMES);
  }

  /** Returns false if there is no room. */
  push(frame: Buffer): boolean {
    const ring = this.#ring;
    const added = Atomics.load(this.#counts, ADDED);
    const used = (added - Atomics.load(this.#counts, TAKEN)) | 0;
    if (used + frame.length > ring.length) return false;
    const copied = copy(frame, ring.subarray(added & (ring.length - 1)));
    if (copied < frame.length) copy(frame.subarray(copied), ring);
    Atomics.add(this.#counts, FRAMES, 1);
    Atomics.store(this.#counts, ADDED, added + roomFor(frame.length));
    return true;
  }

  /** The oldest frame, in memory of its own. */
  shift(): Buffer | undefined {
    const ring = this.#ring;
    for (;;) {
      const taken = Atomics.load(this.#counts, TAKEN);
      if (taken === Atomics.load(this.#counts, ADDED)) return undefined;
      const at = taken & (ring.length - 1);
      // If another thread takes the frame meanwhile, any bytes may be read here, and are thrown away.
      const frame = Buffer.allocUnsafeSlow(Math.min(ring.readUInt32LE(at), ring.length));
      const copied = copy(ring.subarray(at), frame);
      if (copied < frame.length) copy(ring, frame.subarray(copied));
      if (Atomics.compareExchange(this.#counts, TAKEN, taken, taken + roomFor(frame.length)) !== taken) continue;
      Atomics.sub(this.#counts, FRAMES, 1);
      return frame;
    }
  }
}
