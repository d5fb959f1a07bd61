// Who is signed in to the dashboard. A session is a random token, of which only the hash is kept.
import { randomBytes } from 'node:crypto';
import type { Clock } from '../base/clock.js';
import { HOUR_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import type { Accounts } from './accounts.js';
import type { AuditLog } from './audit.js';
import { hashOf } from './keys.js';
import type { Actor, Principal } from './principal.js';
import { CLOSED, IS_KEPT_FOR_KEYS, IS_OPEN, USER_SESSIONS } from './session-queries.js';
import { recoveryHashesOf, type UserRow } from './users.js';

export const SESSION_LIFETIME_MS = 12 * HOUR_MS;
const MAX_SESSIONS_PER_USER = 20;

export interface SessionsParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly accounts: Accounts;
  readonly clock: Clock;
}

export const actorOf = ({ id, email, account_id }: UserRow): Actor => ({
  account: { id: account_id },
  user: { id, email },
});

export class Sessions {
  readonly #parts: SessionsParts;
  readonly #store: Store;

  constructor(parts: SessionsParts) {
    this.#parts = parts;
    this.#store = parts.store;
  }

  authenticate(token: string): Principal | undefined {
    const { accounts, clock } = this.#parts;
    const sql = `SELECT users.*, provider.settings ->> 'name' AS provider FROM ${USER_SESSIONS}
                 WHERE token_hash = @hash AND ${IS_OPEN}`;
    const row = this.#store.get<UserRow & { provider: string | null }>(sql, { hash: hashOf(token), now: clock() });
    const grant = row && accounts.grantOf(row);
    if (!grant) return undefined;
    const { id, email, provider } = row;
    const withoutTotp = provider === null && accounts.signInPolicy(row.account_id).requireTotp ? 'required' : 'off';
    const totp = row.sealed_totp ? 'on' : withoutTotp;
    return { ...grant, user: { id, email, provider, totp, recoveryCodesLeft: recoveryHashesOf(row).length } };
  }

  /** Inside a write. Returns the token. `sealedCredential` is what a provider is asked with, to confirm the user. */
  open(userId: string, sealedCredential?: Buffer): string {
    const token = randomBytes(32).toString('base64url');
    const now = this.#parts.clock();
    this.#store.run(
      'INSERT INTO sessions (token_hash, user_id, expires_at, confirmed_at, sealed_credential) VALUES (?, ?, ?, ?, ?)',
      ...[hashOf(token), userId, now + SESSION_LIFETIME_MS, now, sealedCredential ?? null],
    );
    this.#store.run(
      `DELETE FROM sessions WHERE (expires_at <= ? AND NOT (${IS_KEPT_FOR_KEYS})) OR rowid IN
         (SELECT rowid FROM sessions WHERE user_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ${MAX_SESSIONS_PER_USER})`,
      now,
      userId,
    );
    return token;
  }

  /** Inside a write. */
  close(tokenHash: string): void {
    this.#store.run(`DELETE FROM sessions WHERE token_hash = ? AND NOT (${IS_KEPT_FOR_KEYS})`, tokenHash);
    this.#store.run('UPDATE sessions SET expires_at = ? WHERE token_hash = ?', CLOSED, tokenHash);
  }

  signOut(principal: Principal, token: string): Promise<void> {
    return this.#store.write(() => {
      this.close(hashOf(token));
      this.#parts.audit.record(principal, 'sign_out', 'user', { id: principal.user?.id, name: principal.user?.email });
    });
  }
}
