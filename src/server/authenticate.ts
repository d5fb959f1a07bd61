import type { Request } from 'express';
import type { Principal } from '../accounts/principal.js';
import type { Appliance } from '../app/appliance.js';
import { Refusal } from '../base/errors.js';
import type { Site } from './forwarded.js';
import { assertOwnRequest, sessionTokenOf } from './session-cookie.js';

export const bearerTokenOf = ({ headers }: Request): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];

/** All that a user may call whose account requires TOTP, and who has not enrolled. */
const BEFORE_ENROLMENT = new Set(['/api/account', '/api/session', '/api/session/totp']);

function signedInUser({ sessions }: Appliance, request: Request, site: Site): Principal {
  const token = sessionTokenOf(request);
  if (!token) throw new Refusal(401, 'unauthorized', 'Send an API key, as in "Authorization: Bearer <key>".');
  const principal = sessions.authenticate(token);
  if (!principal) throw new Refusal(401, 'unauthorized', 'The session has ended. Sign in again.');
  assertOwnRequest(request, site, token);
  if (principal.user?.totp === 'required' && !BEFORE_ENROLMENT.has(request.path)) {
    throw new Refusal(403, 'totp_required', 'Your account requires two-factor sign-in. Set it up first.');
  }
  return principal;
}

/** Throws a 401 unless the request carries a valid key, or else the cookie of an open session. */
export function authenticate(appliance: Appliance, request: Request, site: () => Site, keyHeader?: string): Principal {
  const token = (keyHeader && request.get(keyHeader)) || bearerTokenOf(request);
  if (!token) return signedInUser(appliance, request, site());
  const principal = appliance.accounts.authenticate(token);
  if (!principal) throw new Refusal(401, 'unauthorized', 'The API key is not valid.');
  return principal;
}
