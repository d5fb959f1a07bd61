import { hash, timingSafeEqual } from 'node:crypto';
import type { Appliance } from '../../app/appliance.js';
import { type Route, route } from '../route.js';

const digestOf = (token: string): Buffer => hash('sha256', token, 'buffer');

export function metricsRoute({ metrics, settings: { metricsToken } }: Appliance): Route {
  return route({
    method: 'get',
    path: '/metrics',
    tag: 'Service',
    summary: "Prometheus metrics of the whole appliance. The setting `metricsToken` stands in for the operator's key",
    access: 'operator',
    acceptsToken: (token) => metricsToken !== undefined && timingSafeEqual(digestOf(token), digestOf(metricsToken)),
    produces: ['text/plain'],
    handle: async ({ response }) => {
      const text = await metrics.text();
      response.setHeader('Content-Type', metrics.contentType).end(text);
    },
  });
}
