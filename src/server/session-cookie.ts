// How a browser carries its session, and how we know that the dashboard, and no other site, made the request.

import { hash, timingSafeEqual } from 'node:crypto';
import type { CookieOptions, Request } from 'express';
import { OIDC_PATIENCE_MS } from '../accounts/providers/provider-sign-in.js';
import { SESSION_LIFETIME_MS } from '../accounts/sessions.js';
import { Refusal } from '../base/errors.js';
import type { Site } from './forwarded.js';
import type { Call } from './route.js';

const COOKIE_NAME = 'sallyport_session';
const PENDING_COOKIE_NAME = 'sallyport_sign_in';
/** Browsers take a cookie with this prefix only over HTTPS and from this very host, so no sibling host can plant it. */
const HOST_ONLY = '__Host-';

const cookieOf = ({ headers }: Request, name: string): string | undefined =>
  new RegExp(`(?:^|;) ?${name}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1];

const pendingCookieName = (isSecure: boolean): string => (isSecure ? HOST_ONLY : '') + PENDING_COOKIE_NAME;

const crossSite = (message: string): Refusal => new Refusal(403, 'csrf', message);

export const sessionTokenOf = (request: Request): string | undefined => cookieOf(request, COOKIE_NAME);

/** Scripts may read this, and cannot get the session's token from it. */
export const csrfTokenOf = (token: string): string => hash('sha256', `csrf ${token}`, 'base64url');

function cookieOptions(request: Request, site: Site): CookieOptions {
  // Behind a proxy that is not listed as trusted, the browser's Origin is what tells us of TLS.
  const secure = site.isSecure || request.headers.origin?.startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', secure, path: '/' };
}

/**
 * On the way back from a provider the cookie stays Strict. The page to which that leads loads without it, needing none,
 * and the page's own calls carry it.
 */
export function setSessionCookie({ request, response, site }: Call, token: string, isSecure = false): void {
  const options = cookieOptions(request, site());
  response.cookie(COOKIE_NAME, token, { ...options, secure: isSecure || options.secure, maxAge: SESSION_LIFETIME_MS });
}

/** For a sign-in under way at a provider. It is Lax, since it must come back with a navigation from there. */
export function setPendingCookie({ response }: Call, value: string, secure: boolean): void {
  const options = { httpOnly: true, sameSite: 'lax', secure, path: '/', maxAge: OIDC_PATIENCE_MS } as const;
  response.cookie(pendingCookieName(secure), value, options);
}

export function takePendingCookie({ request, response }: Call, secure: boolean): string | undefined {
  response.clearCookie(pendingCookieName(secure), { secure, path: '/' });
  return cookieOf(request, pendingCookieName(secure));
}

export function clearSessionCookie({ request, response, site }: Call): void {
  response.clearCookie(COOKIE_NAME, cookieOptions(request, site()));
}

/** SameSite alone would trust a sibling host, or another port of this one. */
function assertSameOrigin({ headers: { origin, 'sec-fetch-site': from } }: Request, { host }: Site): void {
  if (from === 'same-origin' || from === 'none') return;
  if (from !== undefined) throw crossSite('A session cannot be used from another site.');
  // Browsers leave that header out over plain HTTP, and there the Origin has to do.
  if (origin === undefined || origin.startsWith('https:') || origin === `http://${host?.replace(/:80$/, '')}`) return;
  throw crossSite('The Origin is not this server. A proxy must keep Host, or be trusted and send X-Forwarded-Host.');
}

/** There is no session yet, so this rests on the content type, which no other site can send without our leave. */
export function assertOwnSignIn({ request, site }: Call): void {
  assertSameOrigin(request, site());
  if (!request.is('application/json')) throw crossSite('Sign in with "Content-Type: application/json".');
}

export function assertOwnRequest(request: Request, site: Site, token: string): void {
  assertSameOrigin(request, site);
  const given = Buffer.from(request.get('x-csrf-token') ?? '');
  // A read needs no token. With another session's, it comes from a tab that still shows the user before.
  if (given.length === 0 && (request.method === 'GET' || request.method === 'HEAD')) return;
  const expected = Buffer.from(csrfTokenOf(token));
  if (given.length === expected.length && timingSafeEqual(given, expected)) return;
  throw crossSite('Send the `csrfToken` of GET /api/session as the header X-CSRF-Token.');
}
