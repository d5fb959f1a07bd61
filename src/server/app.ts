import { randomUUID } from 'node:crypto';
import express, { type Express, type NextFunction, type Request, type RequestHandler, type Response } from 'express';
import type { Principal } from '../accounts/principal.js';
import type { Appliance } from '../app/appliance.js';
import { Refusal } from '../base/errors.js';
import { SECOND_MS } from '../base/units.js';
import { sendError } from './answers.js';
import { BodyReader } from './body.js';
import { serveDashboard } from './dashboard.js';
import { dispatch } from './dispatch.js';
import { TrustedProxies } from './forwarded.js';
import { RequestPacer } from './request-pacer.js';
import type { Route } from './route.js';
import { allRoutes } from './routes/index.js';

const REQUEST_ID = /^[\x20-\x7e]{1,128}$/;
/** How long a refused client may go on sending. Most read their answer only once they have sent everything. */
const DRAIN_MS = 30 * SECOND_MS;

function beginRequest({ log, metrics }: Appliance): RequestHandler {
  return (request, response, next) => {
    const given = request.headers['x-request-id'];
    const requestId = typeof given === 'string' && REQUEST_ID.test(given) ? given : randomUUID();
    response.locals.requestId = requestId;
    response.setHeader('X-Request-ID', requestId);
    response.setHeader('X-Content-Type-Options', 'nosniff');
    response.setHeader('Cache-Control', 'no-store');
    const startedAt = performance.now();
    response.on('close', () => {
      // The route's pattern is recorded and not the URL, into which callers put anything, keys too.
      const route = (request.route as { path: string } | undefined)?.path;
      const status = response.writableEnded ? response.statusCode : 'abandoned';
      const ms = performance.now() - startedAt;
      metrics.requestEnded(request.method, route, status, ms);
      if (!log.isLevelEnabled('info')) return;
      const principal = response.locals.principal as Principal | undefined;
      const entry = {
        requestId,
        method: request.method,
        route,
        status,
        ms: Math.round(ms),
        accountId: principal?.account.id,
        keyId: principal?.key?.id,
      };
      log[principal || response.statusCode >= 400 ? 'info' : 'debug'](entry, 'request');
    });
    next();
  };
}

function refuseUnknown(routes: readonly Route[]): RequestHandler {
  const patterns = routes.map(({ method, path }) => ({
    method,
    pattern: new RegExp(`^${path.replace(/:\w+/g, '[^/]+')}/?$`),
  }));
  return (request, response) => {
    const methods = patterns
      .filter(({ pattern }) => pattern.test(request.path))
      .map(({ method }) => method.toUpperCase());
    if (methods.length === 0) throw new Refusal(404, 'not_found', 'There is no such route. /openapi.json lists them.');
    const allowed = [...new Set(methods)].join(', ');
    response.setHeader('Allow', allowed);
    throw new Refusal(405, 'method_not_allowed', `This route takes ${allowed}.`);
  };
}

function drain(request: Request): void {
  if (request.complete) return;
  const timer = setTimeout(() => request.socket.destroy(), DRAIN_MS).unref();
  request.once('close', () => clearTimeout(timer)).resume();
}

export function createApp(appliance: Appliance): Express {
  const app = express();
  app.disable('x-powered-by').disable('etag');
  app.use(beginRequest(appliance));
  const routes = allRoutes(appliance);
  const bodies = new BodyReader();
  const proxies = new TrustedProxies(appliance.settings.trustedProxies);
  const pacer = new RequestPacer();
  for (const route of routes) app[route.method](route.path, dispatch({ appliance, proxies, bodies, pacer }, route));
  app.use(serveDashboard());
  app.use(refuseUnknown(routes));
  app.use(async (error: unknown, request: Request, response: Response, _next: NextFunction) => {
    await pacer.refuse(response.locals.principal as Principal | undefined, error);
    sendError(response, error, response.locals.requestId as string, appliance.log);
    drain(request);
  });
  return app;
}
