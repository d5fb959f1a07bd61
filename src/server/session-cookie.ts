// How a browser carries its session, and how we know that the dashboard, and no other site, made the request.
import { hash, timingSafeEqual } from 'node:crypto';
import type { CookieOptions, Request, Response } from 'express';
import { SESSION_LIFETIME_MS } from '../accounts/sessions.js';
import { Refusal } from '../base/errors.js';

const COOKIE_NAME = 'sallyport_session';
const COOKIE_PATTERN = new RegExp(`(?:^|;) ?${COOKIE_NAME}=([\\w-]+)`);

const crossSite = (message: string): Refusal => new Refusal(403, 'csrf', message);

export const sessionTokenOf = ({ headers }: Request): string | undefined =>
  COOKIE_PATTERN.exec(headers.cookie ?? '')?.[1];

/** Scripts may read this, and cannot get the session's token from it. */
export const csrfTokenOf = (token: string): string => hash('sha256', `csrf ${token}`, 'base64url');

function cookieOptions(request: Request): CookieOptions {
  // Behind a proxy that ends TLS, the browser's Origin is what tells us so.
  const secure = request.secure || request.headers.origin?.startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', secure, path: '/' };
}

export function setSessionCookie(request: Request, response: Response, token: string): void {
  response.cookie(COOKIE_NAME, token, { ...cookieOptions(request), maxAge: SESSION_LIFETIME_MS });
}

export function clearSessionCookie(request: Request, response: Response): void {
  response.clearCookie(COOKIE_NAME, cookieOptions(request));
}

/** SameSite alone would trust a sibling host, or another port of this one. */
function assertSameOrigin({ headers }: Request): void {
  const site = headers['sec-fetch-site'] ?? 'none';
  if (site !== 'same-origin' && site !== 'none') throw crossSite('A session cannot be used from another site.');
}

/** There is no session yet, so this rests on the content type, which no other site can send without our leave. */
export function assertOwnSignIn(request: Request): void {
  assertSameOrigin(request);
  if (!request.is('application/json')) throw crossSite('Sign in with "Content-Type: application/json".');
}

export function assertOwnRequest(request: Request, token: string): void {
  assertSameOrigin(request);
  if (request.method === 'GET' || request.method === 'HEAD') return;
  const given = Buffer.from(request.get('x-csrf-token') ?? '');
  const expected = Buffer.from(csrfTokenOf(token));
  if (given.length === expected.length && timingSafeEqual(given, expected)) return;
  throw crossSite('Send the `csrfToken` of GET /api/session as the header X-CSRF-Token.');
}
