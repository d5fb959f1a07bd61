// Asks providers, in the background, whether the users who are signed in, or own keys, still have access. No request
// waits for this: a session that is not confirmed in time simply stops being open.
import PQueue from 'p-queue';
import { Periodic } from '../../base/periodic.js';
import { SECOND_MS } from '../../base/units.js';
import { CLOSED, IS_KEPT_FOR_KEYS, IS_OPEN, REVOCATION_MS, USER_SESSIONS } from '../session-queries.js';
import { Denied, type Identity } from './identity.js';
import { ownerOf, type ProviderSignInParts, reasonOf } from './provider-sign-in.js';
import type { Provider } from './settings.js';

const INTERVAL_MS = 30 * SECOND_MS;
/** The share of `revocationMinutes` after which to ask, so that a short outage ends no session. */
const DUE_AFTER = 1 / 3;
const CHECKS_AT_ONCE = 4;

const DUE_SESSIONS = `${USER_SESSIONS} WHERE sealed_credential IS NOT NULL
  AND confirmed_at + ${REVOCATION_MS} * ${DUE_AFTER} <= @now AND (${IS_OPEN} OR ${IS_KEPT_FOR_KEYS})`;

interface SessionRow {
  readonly token_hash: string;
  readonly user_id: string;
  readonly expires_at: number;
  readonly account_id: string;
  readonly email: string;
  readonly provider_id: string;
  readonly subject: string;
  readonly sealed_credential: Buffer;
}

export class SessionChecks {
  readonly #parts: ProviderSignInParts;
  readonly #periodic: Periodic;
  /** One for each provider that is being asked, so that one which hangs delays no other. */
  readonly #queues = new Map<string, PQueue>();

  constructor(parts: ProviderSignInParts) {
    this.#parts = parts;
    this.#periodic = new Periodic('session checks', INTERVAL_MS, parts.log, () => this.#enqueue());
  }

  start(firstDelayMs: number): void {
    this.#periodic.start(firstDelayMs);
  }

  stop(): void {
    this.#periodic.stop();
    for (const queue of this.#queues.values()) queue.clear();
  }

  /** One round now, to its end. */
  async run(): Promise<void> {
    await this.#periodic.run();
    await Promise.all([...this.#queues.values()].map((queue) => queue.onIdle()));
  }

  async #enqueue(): Promise<void> {
    const { store, clock, log } = this.#parts;
    await this.#endLapsed();
    const busy = new Set(this.#queues.keys());
    const sql = `SELECT token_hash, provider_id FROM ${DUE_SESSIONS} ORDER BY confirmed_at`;
    for (const { token_hash: hash, provider_id: providerId } of store.all<SessionRow>(sql, { now: clock() })) {
      if (busy.has(providerId)) continue;
      this.#queueOf(providerId)
        .add(() => this.#check(hash))
        .catch((error: unknown) => log.warn({ providerId, reason: reasonOf(error) }, 'a session was not confirmed'));
    }
  }

  #queueOf(providerId: string): PQueue {
    const queue =
      this.#queues.get(providerId) ??
      new PQueue({ concurrency: CHECKS_AT_ONCE }).on('idle', () => this.#queues.delete(providerId));
    this.#queues.set(providerId, queue);
    return queue;
  }

  /** They are closed already. This erases their tokens, and tells the audit log. */
  async #endLapsed(): Promise<void> {
    const { store, sessions, clock } = this.#parts;
    const sql = `SELECT sessions.*, users.* FROM ${USER_SESSIONS} WHERE provider_id IS NOT NULL AND NOT (${IS_OPEN})
                 AND NOT (expires_at = ${CLOSED} AND ${IS_KEPT_FOR_KEYS})`;
    for (const session of store.all<SessionRow>(sql, { now: clock() })) {
      await store.write(() => {
        sessions.close(session.token_hash);
        if (session.expires_at === CLOSED) return;
        this.#recordEnd(session, 'It ran out, or the provider did not confirm it in time.');
      });
    }
  }

  async #check(hash: string): Promise<void> {
    const { store, clock, identityProviders, providerUsers } = this.#parts;
    const sql = `SELECT sessions.*, users.* FROM ${DUE_SESSIONS} AND token_hash = @hash`;
    const askedAt = clock();
    const session = store.get<SessionRow>(sql, { hash, now: askedAt });
    const asked = session && identityProviders.findEnabled(session.provider_id);
    if (!asked) return;
    try {
      const identity = await this.#ask(asked, session);
      if (identity.subject !== session.subject) throw new Denied('The name now belongs to somebody else.');
      await store.write(() => {
        const provider = identityProviders.findEnabled(asked.id);
        const { changes } = store.run('UPDATE sessions SET confirmed_at = ? WHERE token_hash = ?', askedAt, hash);
        if (provider && changes > 0) providerUsers.update(provider, identity);
      });
    } catch (error) {
      if (!(error instanceof Denied)) throw error;
      await store.write(() => {
        const { changes } = store.run('DELETE FROM sessions WHERE token_hash = ?', hash);
        if (changes > 0) this.#recordEnd(session, reasonOf(error));
      });
    }
  }

  #ask(provider: Provider, { token_hash: hash, subject, sealed_credential: sealed }: SessionRow): Promise<Identity> {
    const { store, secrets, oidc, ldap } = this.#parts;
    const owner = ownerOf('credential', provider);
    const credential = secrets.unseal(sealed, owner);
    if (provider.type === 'ldap') return ldap.lookUp(provider, credential);
    const sql = 'UPDATE sessions SET sealed_credential = ? WHERE token_hash = ?';
    const keep = (next: string): Promise<void> =>
      store.write(() => void store.run(sql, secrets.seal(next, owner), hash));
    return oidc.refresh(provider, { subject, credential }, keep);
  }

  #recordEnd({ account_id: accountId, user_id: id, email }: SessionRow, reason: string): void {
    this.#parts.audit.record({ account: { id: accountId } }, 'end_session', 'user', { id, name: email }, { reason });
  }
}
