// How a file reaches the scan host, which may open none: the supervisor opens it, and passes the descriptor.
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { messageOf } from '../../base/errors.js';
import { nativePath } from '../../base/package.js';
import { isLarge, type ScanJob } from '../job.js';
import { FILES_FD, type HostJob } from './protocol.js';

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

function hostJobOf({ id, job }: Numbered, source: HostJob['source']): HostJob {
  const json = JSON.stringify({ ...job, source: undefined });
  return { id, size: job.size, isLarge: isLarge(job), priority: job.priority, json, source };
}

/** Returns the scans as the host takes them. Files that cannot be passed travel as bytes. */
export function sendFiles(
  socket: Socket | undefined,
  scans: readonly Numbered[],
  inFlight: number,
  onUnreadable: (id: number, reason: string) => void,
): HostJob[] {
  const opened = new Map<number, number>();
  const readable: Numbered[] = [];
  const sent: HostJob[] = [];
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
    for (const scan of readable) {
      const { source } = scan.job;
      try {
        if ('bytes' in source) sent.push(hostJobOf(scan, source.bytes));
        else sent.push(hostJobOf(scan, isPassed && opened.has(scan.id) ? -1 : readFileSync(source.path)));
      } catch (error) {
        onUnreadable(scan.id, messageOf(error));
      }
    }
    return sent;
  } finally {
    for (const descriptor of opened.values()) closeSync(descriptor);
  }
}

/** In the host: fills in the descriptors, which were sent just before the message. One that got lost stays -1. */
export function receiveFiles(scans: readonly HostJob[]): void {
  const files = scans.filter(({ source }) => typeof source === 'number');
  if (files.length === 0) return;
  const descriptors = new Int32Array(files.length).fill(-1);
  addon().receiveAll(FILES_FD, descriptors);
  for (const [index, file] of files.entries()) file.source = descriptors[index] as number;
}

export function closeFile({ source }: HostJob): void {
  if (typeof source === 'number' && source >= 0) closeSync(source);
}
