import type { Appliance } from '../../../app/appliance.js';
import type { Route } from '../../route.js';
import { definitionRoutes } from './definitions.js';
import { workflowResourceRoutes } from './resources.js';
import { runRoutes } from './runs.js';

export { startRunRoute } from './runs.js';

export function workflowRoutes(appliance: Appliance): Route[] {
  return [runRoutes, definitionRoutes, workflowResourceRoutes].flatMap((routesOf) => routesOf(appliance));
}
