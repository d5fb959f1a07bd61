// The schemas of GET /api/workers. Routes import this file, so it must not import the NATS client.
import { z } from 'zod';
import { WORKER_STATES } from './protocol.js';

export const workerStatusSchema = z
  .object({
    id: z.uuid().describe('New at each start.'),
    name: z.string().describe("As in a result's `worker`."),
    version: z.string(),
    state: z.enum([...WORKER_STATES, 'lost']),
    reason: z.string().optional().describe('Why it takes no scans.'),
    edition: z.string().optional().describe('The digest of the manifest that it has loaded.'),
    threads: z.int(),
    running: z.int().describe('As of its last heartbeat.'),
    scanned: z.int().describe('Reports taken from it since the server started.'),
    failed: z.int().describe('Scans that it could not do, and that the server then did.'),
    lastSeenAt: z.string(),
  })
  .meta({ id: 'Worker' });
export type WorkerStatus = z.infer<typeof workerStatusSchema>;

export const clusterStatusSchema = z.object({
  broker: z
    .object({ url: z.string(), namespace: z.string(), connected: z.boolean(), reason: z.string().optional() })
    .nullable()
    .describe('Null on a server that has none.'),
  edition: z
    .string()
    .optional()
    .describe('The digest of the manifest: the engines, settings and content that workers must have.'),
  scans: z
    .object({ waiting: z.int(), onWorkers: z.int(), onServer: z.int() })
    .optional()
    .describe('File scans at this moment.'),
  workers: z.array(workerStatusSchema),
});
export type ClusterStatus = z.infer<typeof clusterStatusSchema>;
