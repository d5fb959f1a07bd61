// What a local user does with a password and a second factor. None of it waits for a provider.
import PQueue from 'p-queue';
import { z } from 'zod';
import { conflict, invalid, notFound, Refusal, unavailable } from '../base/errors.js';
import type { Store } from '../store/store.js';
import type { Accounts } from './accounts.js';
import type { AuditLog } from './audit.js';
import { hashOf } from './keys.js';
import { hashPassword, randomPassword, verifyPassword } from './passwords.js';
import type { Actor } from './principal.js';
import type { RateLimiter } from './rate-limiter.js';
import { type Enrolment, isRecoveryCode, type RecoveryCodes, type SecondFactors } from './second-factors.js';
import { actorOf, type Sessions } from './sessions.js';
import { passwordLimits } from './sign-in-limits.js';
import { emailSchema, passwordSchema, type UserRow, type Users } from './users.js';

const MAX_WAITING_CHECKS = 50;

export const passwordAttemptSchema = z.string().max(passwordSchema.maxLength as number);
export const codeSchema = z.string().max(100);
export const credentialsSchema = z.strictObject({
  password: passwordAttemptSchema,
  code: codeSchema.optional().describe('Of the authenticator app, or a recovery code. Needed once TOTP is on.'),
});
export const signInSchema = z.strictObject({ email: emailSchema, ...credentialsSchema.shape });
export const passwordChangeSchema = z.strictObject({
  currentPassword: passwordAttemptSchema,
  newPassword: passwordSchema,
});

/** What a user gave, and from which IP address. */
export type Attempt = z.infer<typeof signInSchema> & { readonly address: string };

export interface LocalSignInParts {
  readonly store: Store;
  readonly audit: AuditLog;
  readonly accounts: Accounts;
  readonly users: Users;
  readonly sessions: Sessions;
  readonly secondFactors: SecondFactors;
  readonly limiter: RateLimiter;
}

type Fault = 'wrong_password' | 'code_required' | 'wrong_code';

const WRONG_CODE = "code: is wrong or used up. If the app's next one fails too, check the clocks of phone and server";

const SIGN_IN_REFUSALS: Record<Fault, () => Refusal> = {
  wrong_password: () => new Refusal(401, 'unauthorized', 'The email address or the password is wrong.'),
  code_required: () => new Refusal(401, 'code_required', 'code: is required, from your app or your recovery codes'),
  wrong_code: () => new Refusal(401, 'wrong_code', WRONG_CODE),
};
/** Not 401, since the session is still good. */
const CHANGE_REFUSALS: Record<Fault, () => Refusal> = {
  wrong_password: () => invalid('password: is wrong'),
  code_required: () => invalid('code: is required'),
  wrong_code: () => invalid(WRONG_CODE),
};

export class LocalSignIn {
  readonly #parts: LocalSignInParts;
  readonly #store: Store;
  /** One at a time: hashing shares Node's few threads with the disk, and anybody can ask for it. */
  readonly #checks = new PQueue({ concurrency: 1 });

  constructor(parts: LocalSignInParts) {
    this.#parts = parts;
    this.#store = parts.store;
  }

  /** Returns the new session's token. */
  signIn(attempt: Attempt): Promise<string> {
    return this.#verified(attempt, SIGN_IN_REFUSALS, (user) => {
      const kind = isRecoveryCode(attempt.code ?? '') ? 'recovery_code' : 'totp';
      const details = { address: attempt.address, secondFactor: user.sealed_totp ? kind : undefined };
      this.#record(actorOf(user), 'sign_in', user, details);
      return this.#parts.sessions.open(user.id);
    });
  }

  /** Ends all of the user's sessions, and returns the token of a new one. */
  async changePassword(email: string, change: z.infer<typeof passwordChangeSchema>, address: string): Promise<string> {
    const user = this.#userWith(email);
    const wrongPassword = invalid('currentPassword: is wrong');
    if (!(await this.#check({ email, password: change.currentPassword, address }, user)) || !user) throw wrongPassword;
    const passwordHash = await hashPassword(change.newPassword);
    return this.#store.write(() => {
      if (!this.#reread(user)) throw wrongPassword;
      this.#setPassword(actorOf(user), 'change_password', user, passwordHash);
      return this.#parts.sessions.open(user.id);
    });
  }

  /** The way back in for a user, by default the operator, whatever locks them out. Only the console reaches it. */
  async resetPassword(email: string | null): Promise<{ email: string; password: string; hadTotp: boolean }> {
    const password = randomPassword();
    const passwordHash = await hashPassword(password);
    return this.#store.write(() => {
      const user =
        email === null
          ? this.#store.get<UserRow>('SELECT * FROM users WHERE is_operator')
          : this.#userWith(email.trim().toLowerCase());
      if (!user) throw notFound(email === null ? 'The operator was' : `A local user with the address ${email} was`);
      const actor = { account: { id: user.account_id } };
      this.#store.run('UPDATE users SET is_disabled = 0 WHERE id = ?', user.id);
      this.#setPassword(actor, 'reset_password', user, passwordHash);
      this.#parts.users.clearTotp(actor, user);
      return { email: user.email, password, hadTotp: user.sealed_totp !== null };
    });
  }

  beginTotp(attempt: Attempt): Promise<Enrolment> {
    return this.#verified(attempt, CHANGE_REFUSALS, (user) => this.#parts.secondFactors.begin(user));
  }

  /** Ends the user's other sessions, which never showed this factor. */
  confirmTotp(email: string, code: string, sessionToken: string): Promise<RecoveryCodes> {
    const { secondFactors } = this.#parts;
    return this.#store.write(() => {
      const user = this.#userWith(email);
      if (!user?.sealed_pending_totp) throw conflict('No enrolment has been begun.');
      if (!secondFactors.confirm(user, code)) throw CHANGE_REFUSALS.wrong_code();
      this.#store.run('DELETE FROM sessions WHERE user_id = ? AND token_hash <> ?', user.id, hashOf(sessionToken));
      this.#record(actorOf(user), 'enable_totp', user);
      return secondFactors.renewRecoveryCodes(user);
    });
  }

  renewRecoveryCodes(attempt: Attempt): Promise<RecoveryCodes> {
    return this.#verified(attempt, CHANGE_REFUSALS, (user) => {
      if (!user.sealed_totp) throw conflict('Two-factor sign-in is off.');
      this.#record(actorOf(user), 'renew_recovery_codes', user);
      return this.#parts.secondFactors.renewRecoveryCodes(user);
    });
  }

  disableTotp(attempt: Attempt): Promise<void> {
    const { accounts, users } = this.#parts;
    return this.#verified(attempt, CHANGE_REFUSALS, (user) => {
      if (accounts.signInPolicy(user.account_id).requireTotp)
        throw conflict('Your account requires two-factor sign-in.');
      users.clearTotp(actorOf(user), user);
    });
  }

  /** Runs `work` in the write that spends the user's code, if that and the password are right. */
  async #verified<Result>(
    attempt: Attempt,
    refusals: Record<Fault, () => Refusal>,
    work: (user: UserRow) => Result,
  ): Promise<Result> {
    const checked = this.#userWith(attempt.email);
    const isRight = await this.#check(attempt, checked);
    if (!checked) throw refusals.wrong_password();
    // A fault is returned and not thrown, or its audit entry would be undone.
    const outcome = await this.#store.write((): Fault | { result: Result } => {
      const user = isRight ? this.#reread(checked) : undefined;
      const fail = (fault: Fault): Fault => {
        const details = { address: attempt.address, reason: checked.is_disabled ? 'disabled' : fault };
        this.#record({ account: { id: checked.account_id } }, 'sign_in_failed', checked, details);
        return fault;
      };
      if (!user) return fail('wrong_password');
      if (user.sealed_totp) {
        if (!attempt.code) return 'code_required';
        if (!this.#parts.secondFactors.spend(user, attempt.code)) return fail('wrong_code');
      }
      return { result: work(user) };
    });
    if (typeof outcome === 'string') throw refusals[outcome]();
    return outcome.result;
  }

  async #check({ email, password, address }: Attempt, user: UserRow | undefined): Promise<boolean> {
    if (this.#checks.size >= MAX_WAITING_CHECKS) throw unavailable('busy', 'Too many sign-ins are waiting.', 5);
    // The count belongs to one password, so a reset lets its user in at once.
    const limits = passwordLimits('local', `${email} ${hashOf(user?.password_hash ?? '')}`, address);
    this.#parts.limiter.take(...limits);
    const matches = await this.#checks.add(() =>
      // An unknown address costs a hash too, so that the time taken does not tell who has a login.
      user ? verifyPassword(password, user.password_hash) : hashPassword(password).then(() => false),
    );
    const isRight = matches && !user?.is_disabled;
    if (isRight) this.#parts.limiter.giveBack(...limits);
    return isRight;
  }

  #userWith(email: string): UserRow | undefined {
    return this.#store.get<UserRow>('SELECT * FROM users WHERE email = ? AND provider_id IS NULL', email);
  }

  /** Undefined if the password was changed, or the user disabled, while it was being checked. */
  #reread(checked: UserRow): UserRow | undefined {
    const user = this.#userWith(checked.email);
    return user?.password_hash === checked.password_hash && !user.is_disabled ? user : undefined;
  }

  /** A trigger in the schema ends the user's sessions. */
  #setPassword(actor: Actor, action: string, user: UserRow, passwordHash: string): void {
    this.#store.run('UPDATE users SET password_hash = ? WHERE id = ?', passwordHash, user.id);
    this.#record(actor, action, user);
  }

  #record(actor: Actor, action: string, { id, email }: UserRow, details?: object): void {
    this.#parts.audit.record(actor, action, 'user', { id, name: email }, details);
  }
}
