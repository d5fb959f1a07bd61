// How a file reaches the scan host, which may open none: the supervisor opens it, and passes the descriptor.
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { messageOf } from '../../base/errors.js';
import { nativePath } from '../../base/package.js';
import { isLarge, type ScanJob } from '../job.js';
import { descriptorOf, jobHead, setDescriptor } from './frames.js';
import { TRACE_FD } from './protocol.js';

/** Below the kernel's limit for one message. */
export const MAX_FILES_PER_MESSAGE = 250;

/** Past this many scans in flight, small files travel as bytes: a process may be allowed only 1,024 open ones. */
const MAX_IN_FLIGHT = 750;

type Addon = Record<'sendAll' | 'receiveAll', (socket: number, descriptors: Int32Array) => void>;

let loaded: Addon | undefined;

function addon(): Addon {
  loaded ??= createRequire(import.meta.url)(nativePath('descriptors.node')) as Addon;
  return loaded;
}

function pass(socket: Socket | undefined, descriptors: readonly number[]): boolean {
  try {
    addon().sendAll((socket as Socket & { _handle: { fd: number } })._handle.fd, Int32Array.from(descriptors));
    return true;
  } catch {
    return false;
  }
}

interface Numbered {
  readonly id: number;
  readonly job: ScanJob;
}

/** Returns the pieces of the scans' frames. Files that cannot be passed travel as bytes. */
export function sendFiles(
  socket: Socket | undefined,
  scans: readonly Numbered[],
  inFlight: number,
  onUnreadable: (id: number, reason: string) => void,
): Uint8Array[] {
  const opened = new Map<number, number>();
  const readable: Numbered[] = [];
  const sent: Uint8Array[] = [];
  try {
    for (const scan of scans) {
      const { id, job } = scan;
      try {
        if ('path' in job.source && (inFlight <= MAX_IN_FLIGHT || isLarge(job)))
          opened.set(id, openSync(job.source.path, 'r'));
        readable.push(scan);
      } catch (error) {
        onUnreadable(id, messageOf(error));
      }
    }
    const isPassed = opened.size > 0 && pass(socket, [...opened.values()]);
    for (const { id, job } of readable) {
      try {
        if (isPassed && opened.has(id)) {
          sent.push(jobHead(id, job, 0, opened.size));
        } else {
          const content = 'bytes' in job.source ? job.source.bytes : readFileSync(job.source.path);
          sent.push(jobHead(id, job, content.length), content);
        }
      } catch (error) {
        onUnreadable(id, messageOf(error));
      }
    }
    return sent;
  } finally {
    for (const descriptor of opened.values()) closeSync(descriptor);
  }
}

/** In the host: gives each job its descriptor, which was sent just before it. One that got lost is -1. */
export function fileReceiver(): (job: Buffer) => void {
  let descriptors = new Int32Array();
  let next = 0;
  return (job) => {
    const passed = descriptorOf(job);
    if (passed === undefined) return;
    if (next === descriptors.length) {
      descriptors = new Int32Array(passed).fill(-1);
      next = 0;
      addon().receiveAll(TRACE_FD, descriptors);
    }
    setDescriptor(job, descriptors[next++] as number);
  };
}

/** On a thread. One read shows whether the file still has the size that the job states, which spares a `stat`. */
export function readAndClose(descriptor: number, size: number): Buffer {
  try {
    const bytes = Buffer.allocUnsafe(size + 1);
    const start = bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, null));
    return start.length === size ? start : Buffer.concat([start, readFileSync(descriptor)]);
  } finally {
    if (descriptor >= 0) closeSync(descriptor);
  }
}
