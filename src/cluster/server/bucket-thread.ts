// The thread behind `ThreadedBucket`, with a connection of its own.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../base/errors.js';
import type { ScanJob } from '../../engines/job.js';
import { accessTo, type BrokerSettings } from '../broker/access.js';
import type { BrokerAddress } from '../broker/address.js';
import { dial } from '../broker/dial.js';
import type { StoredFile } from '../broker/file-store.js';
import { Bucket } from './bucket.js';

export interface BucketSetup {
  readonly address: BrokerAddress;
  readonly settings: BrokerSettings;
  readonly name: string;
}

export type BucketCall =
  | { readonly type: 'store'; readonly scan: string; readonly source: ScanJob['source'] }
  | { readonly type: 'abort'; readonly scan: string }
  | { readonly type: 'discard'; readonly file: StoredFile }
  | { readonly type: 'check' | 'destroy' };

export interface BucketAnswer {
  readonly id: number;
  readonly result?: unknown;
  readonly error?: string;
}

async function open({ address, settings, name }: BucketSetup): Promise<Bucket> {
  const never = new AbortController().signal;
  return Bucket.create(await dial(address, accessTo(address, settings), 'sallyport server, files', never), name);
}

const opened = open(workerData as BucketSetup);
// Each call reports it.
opened.catch(() => {});
const uploads = new Map<string, AbortController>();

async function run(call: BucketCall): Promise<unknown> {
  const bucket = await opened;
  switch (call.type) {
    case 'store': {
      const upload = new AbortController();
      uploads.set(call.scan, upload);
      return bucket.store(call.scan, call.source, upload.signal).finally(() => uploads.delete(call.scan));
    }
    case 'abort':
      return uploads.get(call.scan)?.abort();
    case 'discard':
      return bucket.discard(call.file);
    default:
      return bucket[call.type]();
  }
}

const port = parentPort as MessagePort;
port.on('message', ({ id, call }: { id: number; call: BucketCall }) => {
  run(call).then(
    (result) => port.postMessage({ id, result } satisfies BucketAnswer),
    (error: unknown) => port.postMessage({ id, error: messageOf(error) } satisfies BucketAnswer),
  );
});
