// The steps that every route shares: who is calling, whether they may, and what they sent.
import type { Request, Response } from 'express';
import type { z } from 'zod';
import { BLOCKED_PERMISSIONS } from '../accounts/blocked-ips.js';
import { ownerOf, type Principal, requireFeature, requireOperator, requirePermission } from '../accounts/principal.js';
import type { Appliance } from '../app/appliance.js';
import { invalid } from '../base/errors.js';
import { NOBODY } from '../base/fairness/owner.js';
import { MB } from '../base/units.js';
import { describeIssues } from '../base/validation.js';
import { sendJson } from './answers.js';
import { authenticate, bearerTokenOf } from './authenticate.js';
import { type BodyReader, bodyCutShort, DEFAULT_MAX_BODY_BYTES, parseJson } from './body.js';
import type { BodyBytes } from './body-bytes.js';
import { handleTagged } from './entity-tags.js';
import type { Site, TrustedProxies } from './forwarded.js';
import type { RequestPacer } from './request-pacer.js';
import { type Call, Reply, type Route } from './route.js';

/** About 10 ms of parsing. */
const LARGE_BODY_BYTES = MB;

export function check<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  refuse: (problem: string) => Error = invalid,
): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw refuse(value === undefined ? 'The request needs a JSON body.' : describeIssues(parsed.error));
}

function authorise(appliance: Appliance, route: Route, principal: Principal, address: string): void {
  if (principal.entityId || BLOCKED_PERMISSIONS.has(route.access)) {
    appliance.blockedIps.assertNotBlocked(principal.account, address);
  }
  if (route.access === 'operator') requireOperator(principal);
  else if (route.access !== 'authenticated' && route.access !== 'public') {
    if (!(route.outlivesKeyOwner && principal.withheld?.has(route.access))) requirePermission(principal, route.access);
  }
  if (route.feature) requireFeature(principal.account, route.feature);
  if (route.rateLimits) appliance.limiter.take(...route.rateLimits(principal));
  route.admit?.(principal);
}

function signalOf(response: Response): AbortSignal {
  const aborter = new AbortController();
  const abortIfUnanswered = (): void => {
    if (!response.writableEnded) aborter.abort();
  };
  if (response.destroyed) abortIfUnanswered();
  else response.once('close', abortIfUnanswered);
  return aborter.signal;
}

/**
 * The signal is made on demand, since a controller costs more than the rest of a small request. A getter in an object
 * literal would keep the whole request alive until a full collection.
 */
class RouteCall implements Call {
  readonly request: Request;
  readonly response: Response;
  readonly principal: Principal;
  readonly id: string;
  readonly query: unknown;
  readonly requestId: string;
  readonly address: string;
  readonly site: () => Site;
  text = '';
  body: unknown;
  #signal: AbortSignal | undefined;

  constructor(request: Request, response: Response, query: unknown, address: string, site: () => Site) {
    this.request = request;
    this.response = response;
    this.principal = response.locals.principal as Principal;
    this.id = String(request.params.id ?? Object.values(request.params)[0] ?? '');
    this.query = query;
    this.requestId = response.locals.requestId as string;
    this.address = address;
    this.site = site;
  }

  get signal(): AbortSignal {
    this.#signal ??= signalOf(this.response);
    return this.#signal;
  }

  throwIfAborted(): void {
    if (this.response.destroyed) this.signal.throwIfAborted();
  }
}

/** What all routes share. */
export interface DispatchParts {
  readonly appliance: Appliance;
  readonly proxies: TrustedProxies;
  readonly bodies: BodyReader;
  readonly pacer: RequestPacer;
}

export type Handler = (request: Request, response: Response) => Promise<void>;

/** Not async, since a function that waits keeps its variables, and with them the body in all its forms. */
function handle({ store }: Appliance, route: Route, call: RouteCall, bytes: BodyBytes | undefined): unknown {
  const { parseBody = parseJson, record } = route;
  if (bytes) call.text = bytes.takeText();
  if (route.body) call.body = check(route.body, parseBody(call.text), route.refuseBody);
  const isLookup = call.principal && (route.isLookup ?? route.method === 'get');
  const run = (): unknown => (record ? handleTagged(store, route, record, call) : route.handle(call));
  return isLookup ? store.readingFor(ownerOf(call.principal), run) : run();
}

/** Most requests have no query, and a client that scans repeats its own. They share one reading of it. */
function queryReader({ query: schema, isDirect }: Route): (request: Request) => unknown {
  let last: { url: string; query: unknown } | undefined;
  return (request) => {
    if (!schema) return undefined;
    const url = request.url.includes('?') ? request.url : '';
    if (url === last?.url) return last.query;
    const query = check(schema, url ? request.query : {});
    if (isDirect || !url) last = { url, query: Object.freeze(query) };
    return query;
  };
}

export function dispatch({ appliance, proxies, bodies, pacer }: DispatchParts, route: Route): Handler {
  const { maxBodyBytes = DEFAULT_MAX_BODY_BYTES, status = 200 } = route;
  const queryOf = queryReader(route);
  return async (request: Request, response: Response): Promise<void> => {
    const address = proxies.callerOf(request);
    const site = (): Site => proxies.siteOf(request);
    const isOpen = route.access === 'public' || route.acceptsToken?.(bearerTokenOf(request) ?? '');
    const principal = isOpen ? undefined : authenticate(appliance, request, site, route.keyHeader);
    response.locals.principal = principal;
    if (principal) authorise(appliance, route, principal, address);
    const owner = principal ? ownerOf(principal) : NOBODY;
    const query = queryOf(request);
    const bytes =
      (route.body || route.textBody) &&
      (await bodies.read(owner, request, response, maxBodyBytes, route.refuseLargeBody));
    const handleLarge = bytes && bytes.size > LARGE_BODY_BYTES ? route.handleLarge : undefined;
    const turn = pacer.admit(owner, handleLarge ? 0 : (bytes?.size ?? 0));
    if (turn) {
      await turn;
      // A handler would wait for ever on a stream that has already failed.
      if (!bytes && request.destroyed) throw bodyCutShort();
    }
    // No variable holds the call, which is about to hold the body.
    const begin = (): RouteCall => new RouteCall(request, response, query, address, site);
    const answer = await (bytes && handleLarge
      ? handleLarge(begin(), bytes)
      : handle(appliance, route, begin(), bytes));
    if (response.headersSent) return;
    if (answer instanceof Reply) sendJson(response, answer.status, answer.body);
    else sendJson(response, status, answer);
  };
}
