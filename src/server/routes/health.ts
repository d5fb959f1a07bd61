import { z } from 'zod';
import type { Appliance } from '../../app/appliance.js';
import { VERSION } from '../../base/package.js';
import { Reply, type Route, route } from '../route.js';

const readinessSchema = z.object({
  status: z.enum(['ready', 'loading', 'degraded']),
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
      summary: 'Whether every enabled engine has loaded',
      answer: readinessSchema,
      otherAnswers: { 503: readinessSchema },
      handle: () => {
        const failed = pool.engines?.filter(({ state }) => state === 'failed');
        const failedEngines = failed?.map(({ name, error }) => ({ name, error })) ?? [];
        if (failed?.length === 0) return { status: 'ready' as const, failedEngines };
        return new Reply(503, { status: failed ? 'degraded' : 'loading', failedEngines });
      },
    }),
  ];
}
