import type { Appliance } from '../../../app/appliance.js';
import type { Route } from '../../route.js';
import { alarmRoutes } from './alarms.js';
import { commandRoutes } from './commands.js';
import { inboxRoutes, stateRoutes } from './device.js';
import { entityRoutes } from './entities.js';
import { exportRoutes } from './export.js';
import { fileRoutes } from './files.js';
import { alertRoutes, fleetRoutes } from './fleet.js';
import { historyRoutes } from './history.js';
import { publishRoutes } from './publish.js';
import { seriesRoutes } from './series.js';

/** What devices call all day. */
export function busyMessagingRoutes(appliance: Appliance): Route[] {
  return [...publishRoutes(appliance), ...inboxRoutes(appliance)];
}

/** The fixed paths under /api/entities come before /api/entities/:id, which would match them. */
export function messagingRoutes(appliance: Appliance): Route[] {
  return [
    stateRoutes,
    historyRoutes,
    fileRoutes,
    entityRoutes,
    seriesRoutes,
    commandRoutes,
    fleetRoutes,
    alertRoutes,
    alarmRoutes,
    exportRoutes,
  ].flatMap((routesOf) => routesOf(appliance));
}
