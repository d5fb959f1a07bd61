// What a server and its workers tell each other. They scan together only when their releases are equal, so only the
// heartbeat, which is how they find that out, has to keep its shape. It and its answer call the manifest `edition`, as
// GET /api/workers does.
import { z } from 'zod';
import { KB, MB, SECOND_MS } from '../base/units.js';
import type { ScanJob } from '../engines/job.js';
import type { Exchange, Topic } from './broker/requests.js';
import { reportSchema } from './report-schema.js';

export const HEARTBEAT_MS = SECOND_MS;
export const MAX_REASON_CHARS = 1000;
/** Up to this size a file travels with its job, and is never stored on the broker. */
export const MAX_INLINE_BYTES = 256 * KB;
export const MAX_OUTCOME_BYTES = 96 * MB;
const MAX_THREADS = 256;
export const MAX_SCANS_LISTED = 4 * MAX_THREADS;

export const WORKER_STATES = ['waiting', 'loading', 'ready', 'mismatched', 'stopping', 'stopped'] as const;
export type WorkerState = (typeof WORKER_STATES)[number];

export const digestSchema = z.string().regex(/^[0-9a-f]{64}$/);
const blobSchema = z.object({ digest: digestSchema, size: z.int().min(0) });
/** Bytes that the server hands out by their SHA-256. */
export type BlobName = z.infer<typeof blobSchema>;

const heartbeatSchema = z.object({
  /** New at each start. */
  id: z.uuid(),
  name: z.string().max(100),
  version: z.string().max(100),
  threads: z.int().min(1).max(MAX_THREADS),
  state: z.enum(WORKER_STATES),
  reason: z.string().max(MAX_REASON_CHARS).optional(),
  /** The digest of the manifest that it has loaded. */
  edition: digestSchema.optional(),
  /** The scans that it is fetching, running or reporting, and not those that wait for a thread. */
  scans: z.array(z.uuid()).max(MAX_SCANS_LISTED),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

const directionsSchema = z.object({
  version: z.string().max(100),
  /** New with each of the server's connections. */
  session: z.uuid(),
  /** The manifest to load. Absent while the server's own engines are not in order. */
  edition: blobSchema.optional(),
});
export type Directions = z.infer<typeof directionsSchema>;

export type RemoteJob = Omit<ScanJob, 'source'> & { readonly sha256: string };

const jobSchema: z.ZodType<RemoteJob> = z.looseObject({
  name: z.string(),
  size: z.int().min(0),
  sha256: digestSchema,
  request: z.looseObject({ scanType: z.literal('file'), scanText: z.boolean() }),
});

/** With a key, the file is in the object store; without, it follows the head. */
const assignmentSchema = z.object({ scan: z.uuid(), manifest: digestSchema, job: jobSchema, key: z.hex().optional() });
export type Assignment = z.infer<typeof assignmentSchema>;

const orderSchema = z.union([assignmentSchema, z.object({ withdraw: z.uuid() })]);
export type Order = z.infer<typeof orderSchema>;

export const outcomeSchema = z.compile(
  z.union([
    z.object({ report: reportSchema }),
    z.object({ failure: z.string().max(MAX_REASON_CHARS) }),
    /** The worker was no longer ready when the scan came, or it was withdrawn before its turn. */
    z.object({ declined: z.literal(true) }),
  ]),
);
export type Outcome = z.infer<typeof outcomeSchema>;

/** An outcome may be larger than a message, so its JSON comes in parts. */
const outcomePartSchema = z.compile(
  z.object({ scan: z.uuid(), worker: z.uuid(), offset: z.int().min(0), isLast: z.boolean() }),
);
export type OutcomePart = z.infer<typeof outcomePartSchema>;

export interface Protocol {
  readonly bucket: string;
  /** A server asks whether another has the namespace. */
  readonly rival: Exchange<object, { isActive: boolean }>;
  readonly heartbeat: Exchange<Heartbeat, Directions>;
  orders(worker: string): Topic<Order>;
  /** The last part of an outcome, which is usually all of it. */
  readonly outcome: Topic<OutcomePart>;
  /** Each earlier part is answered, so that a long report cannot flood the server's connection. */
  readonly outcomePart: Exchange<OutcomePart, { isWanted: boolean }>;
  readonly blob: Exchange<{ digest: string; offset: number }, { offset: number }>;
}

export function protocolOf(namespace: string): Protocol {
  const subject = (name: string): string => `sallyport.${namespace}.${name}`;
  const offset = z.int().min(0);
  return {
    bucket: `sallyport-${namespace}`,
    rival: { subject: subject('server'), question: z.object({}), answer: z.object({ isActive: z.boolean() }) },
    heartbeat: { subject: subject('heartbeat'), question: heartbeatSchema, answer: directionsSchema },
    orders: (worker) => ({ subject: subject(`worker-${worker}`), head: orderSchema }),
    outcome: { subject: subject('outcome'), head: outcomePartSchema },
    outcomePart: {
      subject: subject('outcome-part'),
      question: outcomePartSchema,
      answer: z.object({ isWanted: z.boolean() }),
    },
    blob: {
      subject: subject('blob'),
      question: z.object({ digest: digestSchema, offset }),
      answer: z.object({ offset }),
    },
  };
}
