// How a file reaches the scan host, which may open none: the supervisor opens it, and passes the descriptor.
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { messageOf } from '../../base/errors.js';
import { nativePath } from '../../base/package.js';
import { isLarge, type ScanJob } from '../job.js';
import { FILES_FD, type NumberedJob } from './protocol.js';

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

/** Returns the scans as the host takes them. Files that cannot be passed travel as bytes. */
export function sendFiles(
  socket: Socket | undefined,
  scans: readonly { readonly id: number; readonly job: ScanJob }[],
  inFlight: number,
  onUnreadable: (id: number, reason: string) => void,
): NumberedJob[] {
  const opened = new Map<number, number>();
  const eachReadable = <Scan extends { id: number }, Result>(
    all: readonly Scan[],
    step: (scan: Scan) => Result,
  ): Result[] =>
    all.flatMap((scan) => {
      try {
        return [step(scan)];
      } catch (error) {
        onUnreadable(scan.id, messageOf(error));
        return [];
      }
    });
  try {
    const readable = eachReadable(scans, (scan) => {
      const { id, job } = scan;
      if ('path' in job.source && (inFlight <= MAX_IN_FLIGHT || isLarge(job)))
        opened.set(id, openSync(job.source.path, 'r'));
      return scan;
    });
    const isPassed = opened.size > 0 && pass(socket, [...opened.values()]);
    return eachReadable(readable, ({ id, job: { source, ...job } }) => {
      if ('bytes' in source) return { id, job: { ...job, source } };
      if (isPassed && opened.has(id)) return { id, job: { ...job, source: { descriptor: -1 } } };
      return { id, job: { ...job, source: { bytes: readFileSync(source.path) } } };
    });
  } finally {
    for (const descriptor of opened.values()) closeSync(descriptor);
  }
}

/** In the host: fills in the descriptors, which were sent just before the message. One that got lost stays -1. */
export function receiveFiles(scans: readonly NumberedJob[]): void {
  const sources = scans.flatMap(({ job: { source } }) => ('descriptor' in source ? source : []));
  if (sources.length === 0) return;
  const descriptors = new Int32Array(sources.length).fill(-1);
  addon().receiveAll(FILES_FD, descriptors);
  for (const [index, source] of sources.entries()) source.descriptor = descriptors[index] as number;
}

export function closeFiles(scans: readonly NumberedJob[]): void {
  for (const { job } of scans)
    if ('descriptor' in job.source && job.source.descriptor >= 0) closeSync(job.source.descriptor);
}
