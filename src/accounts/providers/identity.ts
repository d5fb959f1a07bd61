// What either protocol has to say of a person.
import { SECOND_MS } from '../../base/units.js';

/** For one request to an OpenID provider, or one whole visit to a directory. */
export const PROVIDER_TIMEOUT_MS = 10 * SECOND_MS;

export interface Identity {
  /** Never changes and is never reused, as a name or an address may be. */
  readonly subject: string;
  /** Only shown. */
  readonly name: string;
  readonly groups: readonly string[];
  /** What to ask with, to have the identity confirmed later. */
  readonly credential: string | undefined;
}

/** The provider's clear no, unlike any other error, after which it may be asked again. The message is for admins. */
export class Denied extends Error {
  /** Only of a user who exists, since people type their password into the wrong field. */
  readonly username: string | undefined;

  constructor(message: string, username?: string) {
    super(message);
    this.username = username;
  }
}
