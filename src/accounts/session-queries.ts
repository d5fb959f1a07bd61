// The SQL that says which sessions count, at the time `@now`.
import { MINUTE_MS } from '../base/units.js';

export const USER_SESSIONS = `sessions JOIN users ON users.id = user_id
  LEFT JOIN identity_providers AS provider ON provider.id = provider_id`;

export const REVOCATION_MS = `(provider.settings ->> 'revocationMinutes') * ${MINUTE_MS}`;
export const IS_CONFIRMED = `confirmed_at + ${REVOCATION_MS} > @now`;
export const IS_OPEN = `expires_at > @now AND (provider_id IS NULL OR ${IS_CONFIRMED})`;

/** The `expires_at` of a session that has ended, and is kept for its user's keys. */
export const CLOSED = 0;

/** One session of each user who owns keys outlasts its end, so that the provider can still be asked about them. */
export const IS_KEPT_FOR_KEYS = `EXISTS (SELECT 1 FROM api_keys WHERE owner_id = sessions.user_id)
  AND sessions.rowid = (SELECT rowid FROM sessions AS own WHERE own.user_id = sessions.user_id
                        ORDER BY sealed_credential IS NULL, rowid DESC LIMIT 1)`;
