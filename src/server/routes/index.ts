import type { Appliance } from '../../app/appliance.js';
import { openApiDocument } from '../openapi.js';
import { RawJson, type Route, route } from '../route.js';
import { accessRoutes } from './access.js';
import { accountRoutes } from './account.js';
import { engineRoutes } from './engines.js';
import { healthRoutes } from './health.js';
import { identityProviderRoutes } from './identity-providers.js';
import { litellmRoute } from './litellm.js';
import { busyMessagingRoutes, messagingRoutes } from './messaging/index.js';
import { metricsRoute } from './metrics.js';
import { operatorRoutes } from './operator.js';
import { profileRoutes } from './profiles.js';
import { scanRoutes } from './scans.js';
import { sessionRoutes } from './session.js';
import { syslogRoutes } from './syslog.js';
import { workerRoutes } from './workers.js';
import { startRunRoute, workflowRoutes } from './workflows/index.js';

/** Express tries routes in order, so the busiest come first. */
export function allRoutes(appliance: Appliance): Route[] {
  let document: RawJson | undefined;
  const routes: Route[] = [
    ...busyMessagingRoutes(appliance),
    ...scanRoutes(appliance),
    litellmRoute(appliance),
    startRunRoute(appliance),
    ...messagingRoutes(appliance),
    ...workflowRoutes(appliance),
    ...healthRoutes(appliance),
    metricsRoute(appliance),
    ...profileRoutes(appliance),
    ...accountRoutes(appliance),
    ...accessRoutes(appliance),
    ...sessionRoutes(appliance),
    ...identityProviderRoutes(appliance),
    ...operatorRoutes(appliance),
    ...engineRoutes(appliance),
    ...workerRoutes(appliance),
    ...syslogRoutes(appliance),
    route({
      method: 'get',
      path: '/openapi.json',
      tag: 'Service',
      summary: 'This document',
      access: 'public',
      produces: ['application/json'],
      handle: () => {
        document ??= new RawJson(JSON.stringify(openApiDocument(routes)));
        return document;
      },
    }),
  ];
  return routes;
}
