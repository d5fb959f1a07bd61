// Who is signed in to the dashboard. A session is a random token, of which only the hash is kept.
import { randomBytes } from 'node:crypto';
import PQueue from 'p-queue';
import { z } from 'zod';
import type { Clock } from '../base/clock.js';
import { invalid, notFound, Refusal, unavailable } from '../base/errors.js';
import { HOUR_MS, MINUTE_MS } from '../base/units.js';
import type { Store } from '../store/store.js';
import type { Accounts } from './accounts.js';
import type { AuditLog } from './audit.js';
import { hashOf } from './keys.js';
import { hashPassword, randomPassword, verifyPassword } from './passwords.js';
import type { Actor, Principal } from './principal.js';
import type { RateLimit, RateLimiter } from './rate-limiter.js';
import { emailSchema, passwordSchema, type UserRow } from './users.js';

export const SESSION_LIFETIME_MS = 12 * HOUR_MS;
const MAX_SESSIONS_PER_USER = 20;

const FAILURE_WINDOW_MS = 15 * MINUTE_MS;
/** The tight limit is on the pair, so that a stranger elsewhere cannot cheaply lock a user out. */
const MAX_FAILURES = { emailAndAddress: 10, email: 100, address: 100 };
const MAX_WAITING_CHECKS = 50;

const attemptSchema = z.string().max(passwordSchema.maxLength as number);
export const signInSchema = z.strictObject({ email: emailSchema, password: attemptSchema });
export const passwordChangeSchema = z.strictObject({ currentPassword: attemptSchema, newPassword: passwordSchema });

export interface SessionsParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly accounts: Accounts;
  readonly limiter: RateLimiter;
  readonly clock: Clock;
}

const actorOf = ({ id, email, account_id }: UserRow): Actor => ({ account: { id: account_id }, user: { id, email } });

const wrongLogin = (): Refusal => new Refusal(401, 'unauthorized', 'The email address or the password is wrong.');

function failureLimits(email: string, user: UserRow | undefined, address: string): RateLimit[] {
  // The count belongs to one password, so a reset lets its user in at once.
  const target = `${email} ${hashOf(user?.password_hash ?? '')}`;
  const shared = { windowMs: FAILURE_WINDOW_MS, what: `wrong passwords in ${FAILURE_WINDOW_MS / MINUTE_MS} minutes` };
  return [
    { ...shared, key: `sign-in both ${target} ${address}`, limit: MAX_FAILURES.emailAndAddress },
    { ...shared, key: `sign-in email ${target}`, limit: MAX_FAILURES.email },
    { ...shared, key: `sign-in address ${address}`, limit: MAX_FAILURES.address },
  ];
}

export class Sessions {
  readonly #parts: SessionsParts;
  readonly #store: Store;
  /** One at a time: hashing shares Node's few threads with the disk, and anybody can ask for it. */
  readonly #checks = new PQueue({ concurrency: 1 });

  constructor(parts: SessionsParts) {
    this.#parts = parts;
    this.#store = parts.store;
  }

  authenticate(token: string): Principal | undefined {
    const sql = 'SELECT users.* FROM sessions JOIN users ON id = user_id WHERE token_hash = ? AND expires_at > ?';
    const user = this.#store.get<UserRow>(sql, hashOf(token), this.#parts.clock());
    const grant = user && this.#parts.accounts.grantOf(user);
    return grant && { ...grant, user: actorOf(user).user };
  }

  /** Returns the new session's token. */
  async signIn({ email, password }: z.infer<typeof signInSchema>, address: string): Promise<string> {
    const { audit } = this.#parts;
    const user = this.#userWith(email);
    const isRight = await this.#check(password, email, user, address);
    if (!user) throw wrongLogin();
    const resource = { id: user.id, name: email };
    const token = await this.#store.write(() => {
      if (isRight && this.#isUnchanged(user)) {
        audit.record(actorOf(user), 'sign_in', 'user', resource, { address });
        return this.#open(user.id);
      }
      audit.record({ account: { id: user.account_id } }, 'sign_in_failed', 'user', resource, { address });
      return undefined;
    });
    if (!token) throw wrongLogin();
    return token;
  }

  signOut(principal: Principal, token: string): Promise<void> {
    return this.#store.write(() => {
      this.#store.run('DELETE FROM sessions WHERE token_hash = ?', hashOf(token));
      this.#parts.audit.record(principal, 'sign_out', 'user', { id: principal.user?.id, name: principal.user?.email });
    });
  }

  /** Ends all of the user's sessions, and returns the token of a new one. */
  async changePassword(email: string, change: z.infer<typeof passwordChangeSchema>, address: string): Promise<string> {
    const user = this.#userWith(email);
    const wrongPassword = invalid('currentPassword: is wrong');
    if (!(await this.#check(change.currentPassword, email, user, address)) || !user) throw wrongPassword;
    const passwordHash = await hashPassword(change.newPassword);
    return this.#store.write(() => {
      if (!this.#isUnchanged(user)) throw wrongPassword;
      this.#setPassword(actorOf(user), 'change_password', user, passwordHash);
      return this.#open(user.id);
    });
  }

  /** The way back in for a user, by default the operator. Only the console reaches it. */
  async resetPassword(email: string | null): Promise<{ email: string; password: string }> {
    const password = randomPassword();
    const passwordHash = await hashPassword(password);
    return this.#store.write(() => {
      const user =
        email === null
          ? this.#store.get<UserRow>('SELECT * FROM users WHERE is_operator')
          : this.#userWith(email.trim().toLowerCase());
      if (!user) throw notFound(email === null ? 'The operator was' : `A user with the address ${email} was`);
      this.#setPassword({ account: { id: user.account_id } }, 'reset_password', user, passwordHash);
      return { email: user.email, password };
    });
  }

  /** An attempt counts as a failure until it has succeeded, so that parallel guesses cannot outrun the limit. */
  async #check(password: string, email: string, user: UserRow | undefined, address: string): Promise<boolean> {
    if (this.#checks.size >= MAX_WAITING_CHECKS) throw unavailable('busy', 'Too many sign-ins are waiting.', 5);
    const limits = failureLimits(email, user, address);
    this.#parts.limiter.take(...limits);
    const isRight = await this.#checks.add(() =>
      // An unknown address costs a hash too, so that the time taken does not tell who has a login.
      user ? verifyPassword(password, user.password_hash) : hashPassword(password).then(() => false),
    );
    if (isRight) this.#parts.limiter.giveBack(...limits);
    return isRight;
  }

  #userWith(email: string): UserRow | undefined {
    return this.#store.get<UserRow>('SELECT * FROM users WHERE email = ?', email);
  }

  /** The password may have been changed while it was being checked. */
  #isUnchanged(user: UserRow): boolean {
    return this.#userWith(user.email)?.password_hash === user.password_hash;
  }

  /** A trigger in the schema ends the user's sessions. */
  #setPassword(actor: Actor, action: string, user: UserRow, passwordHash: string): void {
    this.#store.run('UPDATE users SET password_hash = ? WHERE id = ?', passwordHash, user.id);
    this.#parts.audit.record(actor, action, 'user', { id: user.id, name: user.email });
  }

  #open(userId: string): string {
    const token = randomBytes(32).toString('base64url');
    const now = this.#parts.clock();
    this.#store.run('INSERT INTO sessions VALUES (?, ?, ?)', hashOf(token), userId, now + SESSION_LIFETIME_MS);
    this.#store.run(
      `DELETE FROM sessions WHERE expires_at <= ? OR rowid IN
         (SELECT rowid FROM sessions WHERE user_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ${MAX_SESSIONS_PER_USER})`,
      now,
      userId,
    );
    return token;
  }
}
