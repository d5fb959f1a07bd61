import { z } from 'zod';
import type { Appliance } from '../../app/appliance.js';
import { VERSION } from '../../base/package.js';
import { READINESS } from '../../engines/pool/pool.js';
import { Reply, type Route, route } from '../route.js';

const readinessSchema = z.object({
  status: z.enum(READINESS),
  failedEngines: z.array(z.object({ name: z.string(), error: z.string().optional() })),
});

export function healthRoutes({ pool }: Appliance): Route[] {
  const shared = { method: 'get', tag: 'Service', access: 'public' } as const;
  return [
    route({
      ...shared,
      path: '/healthz',
      summary: 'Whether the process is up',
      answer: z.object({ status: z.string(), version: z.string() }),
      handle: () => ({ status: 'ok', version: VERSION }),
    }),
    route({
      ...shared,
      path: '/readyz',
      summary: 'Whether the scan host answers, with every enabled engine loaded',
      answer: readinessSchema,
      otherAnswers: { 503: readinessSchema },
      handle: () => {
        const failed = pool.engines?.filter(({ state }) => state === 'failed');
        const failedEngines = failed?.map(({ name, error }) => ({ name, error })) ?? [];
        const answer = { status: pool.readiness, failedEngines };
        return answer.status === 'ready' ? answer : new Reply(503, answer);
      },
    }),
  ];
}
