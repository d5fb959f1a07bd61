// Jobs and reports travel as frames, which the scan host's own thread passes on without taking them apart.
//
//   job     length | id | size | descriptor | length of the JSON | is large | priority | JSON | content
//   report  length | id | JSON
import { isLarge, type Priority, type ScanJob } from '../job.js';

/** Jobs go to the host on this socket, and the reports of small scans come back. */
export const SCANS_FD = 5;

export const LENGTH_BYTES = 4;
const ID_AT = LENGTH_BYTES;
const REPORT_JSON_AT = 12;
const SIZE_AT = 12;
const DESCRIPTOR_AT = 20;
const JSON_LENGTH_AT = 24;
const IS_LARGE_AT = 28;
const PRIORITY_AT = 29;
const JOB_JSON_AT = 32;
const PRIORITIES = [undefined, 'key', 'account'] as const;
/** In place of a descriptor. */
const INLINE = -2;

export const idOf = (frame: Buffer): number => frame.readDoubleLE(ID_AT);
export const sizeOf = (job: Buffer): number => job.readDoubleLE(SIZE_AT);
export const isLargeJob = (job: Buffer): boolean => job[IS_LARGE_AT] === 1;
export const priorityOf = (job: Buffer): Priority | undefined => PRIORITIES[job[PRIORITY_AT] as number];
/** Until the host has received a file's descriptor, this is how many were passed in one message with it. */
export function descriptorOf(job: Buffer): number | undefined {
  const descriptor = job.readInt32LE(DESCRIPTOR_AT);
  return descriptor === INLINE ? undefined : descriptor;
}

export const setDescriptor = (job: Buffer, descriptor: number): void =>
  void job.writeInt32LE(descriptor, DESCRIPTOR_AT);

function frameOf(id: number, json: string, jsonAt: number, contentBytes: number): Buffer {
  const frame = Buffer.allocUnsafe(jsonAt + Buffer.byteLength(json));
  frame.writeUInt32LE(frame.length + contentBytes, 0);
  frame.writeDoubleLE(id, ID_AT);
  frame.write(json, jsonAt);
  return frame;
}

/** All of a job's frame but its content. */
export function jobHead(id: number, job: ScanJob, contentBytes: number, descriptor = INLINE): Buffer {
  const head = frameOf(id, JSON.stringify({ ...job, source: undefined }), JOB_JSON_AT, contentBytes);
  head.writeDoubleLE(job.size, SIZE_AT);
  setDescriptor(head, descriptor);
  head.writeUInt32LE(head.length - JOB_JSON_AT, JSON_LENGTH_AT);
  // The padding too, since it would otherwise carry the server's memory to the host.
  head.writeUInt32LE(Number(isLarge(job)) | (PRIORITIES.indexOf(job.priority) << 8), IS_LARGE_AT);
  return head;
}

/** `source` is the content, or an open file. */
export function readJob(frame: Buffer): { job: Omit<ScanJob, 'source'>; source: Buffer | number } {
  const contentAt = JOB_JSON_AT + frame.readUInt32LE(JSON_LENGTH_AT);
  const job = JSON.parse(frame.toString('utf8', JOB_JSON_AT, contentAt)) as Omit<ScanJob, 'source'>;
  return { job, source: descriptorOf(frame) ?? frame.subarray(contentAt) };
}

export const reportFrame = (id: number, json: string): Buffer => frameOf(id, json, REPORT_JSON_AT, 0);
export const reportJsonOf = (frame: Buffer): string => frame.toString('utf8', REPORT_JSON_AT);

/** A frame is valid only during the call, unless it `isOwn`: then it has its memory to itself. */
type FrameHandler = (frame: Buffer, isOwn: boolean) => void;

/** Cuts a stream into its frames. */
export class FrameReader {
  readonly #take: FrameHandler;
  readonly #length = Buffer.alloc(LENGTH_BYTES);
  readonly #reused: Buffer;
  /** Of a frame that began in an earlier chunk: first its length, then all of it. */
  #partial: Buffer = this.#length;
  #filled = 0;

  /** Frames of up to `reusedBytes` leave no garbage. */
  constructor(take: FrameHandler, reusedBytes = 0) {
    this.#reused = Buffer.allocUnsafeSlow(reusedBytes);
    this.#take = take;
  }

  /** Throws when a length cannot be that of a frame. */
  write(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      const left = chunk.length - at;
      const length = this.#filled === 0 && left >= LENGTH_BYTES ? lengthAt(chunk, at) : Infinity;
      if (length <= left) this.#take(chunk.subarray(at, at + length), false);
      at += length <= left ? length : this.#fill(chunk, at);
    }
  }

  /** Returns how many of the chunk's bytes it took. */
  #fill(chunk: Buffer, at: number): number {
    const partial = this.#partial;
    const copied = chunk.copy(partial, this.#filled, at);
    this.#filled += copied;
    if (this.#filled < partial.length) return copied;
    if (partial === this.#length) {
      const length = lengthAt(partial, 0);
      this.#partial = length <= this.#reused.length ? this.#reused.subarray(0, length) : Buffer.allocUnsafeSlow(length);
      this.#partial.set(partial);
    } else {
      this.#partial = this.#length;
      this.#filled = 0;
      this.#take(partial, partial.length > this.#reused.length);
    }
    return copied;
  }
}

function lengthAt(bytes: Buffer, at: number): number {
  const length = bytes.readUInt32LE(at);
  if (length < REPORT_JSON_AT) throw new Error('a frame is too short');
  return length;
}
