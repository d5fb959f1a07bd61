import type { Appliance } from '../../app/appliance.js';
import { clusterStatusSchema } from '../../cluster/status.js';
import { type Route, route } from '../route.js';

export function workerRoutes({ cluster }: Appliance): Route[] {
  return [
    route({
      method: 'get',
      path: '/api/workers',
      tag: 'Engines and content',
      summary: 'List the workers that scan for this server',
      access: 'operator',
      answer: clusterStatusSchema,
      handle: () => cluster?.status() ?? { broker: null, workers: [] },
    }),
  ];
}
