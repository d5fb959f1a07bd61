// A local user's TOTP secret (RFC 6238) and recovery codes. Every method runs inside a write.
import { Secret, TOTP } from 'otpauth';
import { z } from 'zod';
import type { Clock } from '../base/clock.js';
import type { SecretBox } from '../store/secret-box.js';
import type { Store } from '../store/store.js';
import { hashOf } from './keys.js';
import type { RateLimiter } from './rate-limiter.js';
import { codeLimits } from './sign-in-limits.js';
import { recoveryHashesOf, type UserRow } from './users.js';

/** How many steps of 30 seconds a phone's clock may be off. */
const SKEW_STEPS = 1;
const RECOVERY_CODES = 10;
/** Enough that a fast hash is as good as a slow one. They make 16 characters. */
const RECOVERY_CODE_BYTES = 10;

export const enrolmentSchema = z.object({
  secret: z.string().describe('In base32, to type into an authenticator app.'),
  uri: z.string().describe('The same as an otpauth URI, for a QR code.'),
});
export const recoveryCodesSchema = z.object({
  recoveryCodes: z.array(z.string()).describe('Each works once in place of a code. Shown only this once.'),
});
export type Enrolment = z.infer<typeof enrolmentSchema>;
export type RecoveryCodes = z.infer<typeof recoveryCodesSchema>;

export interface SecondFactorsParts {
  readonly store: Store;
  readonly secrets: SecretBox;
  readonly limiter: RateLimiter;
  readonly clock: Clock;
}

/** Apps show a code with a space in it, and recovery codes are printed with hyphens. */
const normalise = (code: string): string =>
  code
    .normalize('NFKC')
    .replace(/[\s\p{Pd}]/gu, '')
    .toUpperCase();
export const isRecoveryCode = (code: string): boolean => !/^\d*$/.test(normalise(code));
const recoveryHashOf = ({ id }: UserRow, code: string): string => hashOf(`${id} ${normalise(code)}`);
const ownerOf = ({ id }: UserRow): string => `totp ${id}`;

export class SecondFactors {
  readonly #parts: SecondFactorsParts;
  readonly #store: Store;

  constructor(parts: SecondFactorsParts) {
    this.#parts = parts;
    this.#store = parts.store;
  }

  /** The secret counts only once `confirm` has seen a code of it, and an earlier one holds until then. */
  begin(user: UserRow): Enrolment {
    const totp = new TOTP({ issuer: 'Sallyport', label: user.email, secret: new Secret() });
    const sealed = this.#parts.secrets.seal(totp.secret.base32, ownerOf(user));
    this.#store.run('UPDATE users SET sealed_pending_totp = ? WHERE id = ?', sealed, user.id);
    return { secret: totp.secret.base32, uri: totp.toString() };
  }

  confirm(user: UserRow, code: string): boolean {
    if (!this.#counted(user, code, () => this.#spendTotp(user, user.sealed_pending_totp, code))) return false;
    const sql = 'UPDATE users SET sealed_totp = sealed_pending_totp, sealed_pending_totp = NULL WHERE id = ?';
    this.#store.run(sql, user.id);
    return true;
  }

  /** Whether this is a code of the app or a recovery code. Neither works twice. */
  spend(user: UserRow, code: string): boolean {
    return this.#counted(user, code, () =>
      isRecoveryCode(code)
        ? this.#spendRecoveryCode(user, code)
        : this.#spendTotp(user, user.sealed_totp, code, user.totp_step),
    );
  }

  renewRecoveryCodes(user: UserRow): RecoveryCodes {
    const recoveryCodes = Array.from({ length: RECOVERY_CODES }, () =>
      new Secret({ size: RECOVERY_CODE_BYTES }).base32.toLowerCase().replace(/.{4}(?!$)/g, '$&-'),
    );
    const hashes = recoveryCodes.map((code) => recoveryHashOf(user, code));
    this.#keepRecoveryHashes(user, hashes);
    return { recoveryCodes };
  }

  #counted(user: UserRow, code: string, attempt: () => boolean): boolean {
    // The count belongs to one password, so a new one shuts out whoever was guessing and lets its user in.
    const limits = codeLimits(isRecoveryCode(code) ? 'recovery codes' : 'codes', hashOf(user.password_hash));
    this.#parts.limiter.take(...limits);
    const isRight = attempt();
    if (isRight) this.#parts.limiter.giveBack(...limits);
    return isRight;
  }

  #spendTotp(user: UserRow, sealed: Buffer | null, code: string, lastStep = 0): boolean {
    if (!sealed) return false;
    const { secrets, clock } = this.#parts;
    const totp = new TOTP({ secret: secrets.unseal(sealed, ownerOf(user)) });
    const timestamp = clock();
    const skew = totp.validate({ token: normalise(code), timestamp, window: SKEW_STEPS, afterCounter: lastStep });
    if (skew === null) return false;
    this.#store.run('UPDATE users SET totp_step = ? WHERE id = ?', totp.counter({ timestamp }) + skew, user.id);
    return true;
  }

  #spendRecoveryCode(user: UserRow, code: string): boolean {
    const hashes = new Set(recoveryHashesOf(user));
    if (!hashes.delete(recoveryHashOf(user, code))) return false;
    this.#keepRecoveryHashes(user, [...hashes]);
    return true;
  }

  #keepRecoveryHashes({ id }: UserRow, hashes: readonly string[]): void {
    this.#store.run('UPDATE users SET recovery_hashes = ? WHERE id = ?', JSON.stringify(hashes), id);
  }
}
