import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import express, { type NextFunction, type Request, type RequestHandler, type Response } from 'express';
import type { Principal } from '../accounts/principal.js';
import type { Appliance } from '../app/appliance.js';
import { Refusal } from '../base/errors.js';
import { SECOND_MS } from '../base/units.js';
import { sendError } from './answers.js';
import { BodyReader } from './body.js';
import { serveDashboard } from './dashboard.js';
import { dispatch, type Handler } from './dispatch.js';
import { TrustedProxies } from './forwarded.js';
import type { MessageClasses } from './message-classes.js';
import { RequestPacer } from './request-pacer.js';
import type { Route } from './route.js';
import { allRoutes } from './routes/index.js';

const REQUEST_ID = /^[\x20-\x7e]{1,128}$/;
/** How long a refused client may go on sending. Most read their answer only once they have sent everything. */
const DRAIN_MS = 30 * SECOND_MS;
const NO_PARAMS = Object.freeze({});

function beginRequest({ log, metrics }: Appliance): (request: Request, response: Response) => void {
  return (request, response) => {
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

export function createApp(appliance: Appliance, classes: MessageClasses): RequestListener {
  const routes = allRoutes(appliance);
  const pacer = new RequestPacer();
  const parts = {
    appliance,
    pacer,
    bodies: new BodyReader(),
    proxies: new TrustedProxies(appliance.settings.trustedProxies),
  };
  const begin = beginRequest(appliance);
  const fail = async (error: unknown, request: Request, response: Response): Promise<void> => {
    await pacer.refuse(response.locals.principal as Principal | undefined, error);
    sendError(response, error, response.locals.requestId as string, appliance.log);
    drain(request);
  };

  const app = express().disable('x-powered-by').disable('etag');
  const direct = new Map<string, { route: Route; handle: Handler }>();
  for (const route of routes) {
    const handle = dispatch(parts, route);
    app[route.method](route.path, handle);
    if (route.isDirect) direct.set(route.path, { route, handle });
  }
  app.use(serveDashboard());
  app.use(refuseUnknown(routes));
  app.use((error: unknown, request: Request, response: Response, _next: NextFunction) =>
    fail(error, request, response),
  );
  classes.joinTo(app);

  const listener = (request: Request, response: Response): void => {
    response.locals = { requestId: undefined, principal: undefined };
    begin(request, response);
    const queryAt = request.url.indexOf('?');
    const target = request.method === 'POST' && direct.get(queryAt < 0 ? request.url : request.url.slice(0, queryAt));
    if (!target) return void app(request, response);
    request.route = target.route;
    request.params = NO_PARAMS;
    target
      .handle(request, response)
      .catch((error: unknown) => fail(error, request, response).catch(() => response.destroy()));
  };
  return listener as RequestListener;
}
