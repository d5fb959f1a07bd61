import type { Request } from 'express';
import type { Principal } from '../accounts/principal.js';
import type { Appliance } from '../app/appliance.js';
import { Refusal } from '../base/errors.js';

/** Throws a 401 unless the request carries a valid key. */
export function authenticate({ accounts }: Appliance, request: Request): Principal {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!token) throw new Refusal(401, 'unauthorized', 'Send an API key, as in "Authorization: Bearer <key>".');
  const principal = accounts.authenticate(token);
  if (!principal) throw new Refusal(401, 'unauthorized', 'The API key is not valid.');
  return principal;
}
