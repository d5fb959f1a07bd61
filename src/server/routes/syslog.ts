import type { Appliance } from '../../app/appliance.js';
import { syslogStatusSchema } from '../../syslog/status.js';
import { type Route, route } from '../route.js';

export function syslogRoutes({ syslog }: Appliance): Route[] {
  return [
    route({
      method: 'get',
      path: '/api/syslog',
      tag: 'Engines and content',
      summary: 'See whether events reach the syslog receiver',
      access: 'operator',
      answer: syslogStatusSchema,
      handle: () => syslog.status() ?? { url: null, queued: 0, dropped: 0 },
    }),
  ];
}
