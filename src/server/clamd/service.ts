// What the protocol's commands do: scans on behalf of the one profile that the listener is bound to.
import { randomUUID } from 'node:crypto';
import type { Account } from '../../accounts/principal.js';
import type { Appliance } from '../../app/appliance.js';
import { invalid, messageOf, Refusal, tooLarge, unavailable } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import type { ProfileRow } from '../../scans/profiles.js';
import type { ScanCaller } from '../../scans/scanner.js';
import { findProfile } from '../../scans/stored-policy.js';
import type { Spooled } from '../../store/spool.js';
import { refusalOf } from '../answers.js';
import type { Peer } from './peer.js';
import { errorReply, scanReply, versionReply } from './replies.js';

/** The protocol carries no file name. */
const STREAM_NAME = 'stream';
/** Unless told otherwise, clamdscan sends this much of a larger file, and ends the stream as if that were all. */
const CLAMDSCAN_CUT_BYTES = 100 * MB;

export class ClamdService {
  readonly #appliance: Appliance;
  /** Undefined for the default profile of the operator's account, which the first start has yet to make. */
  readonly #profile: ProfileRow | undefined;

  /** Throws when the settings name a profile that does not exist. */
  constructor(appliance: Appliance) {
    this.#appliance = appliance;
    const { clamdProfile } = appliance.settings;
    try {
      this.#profile = clamdProfile === undefined ? undefined : findProfile(appliance.store, clamdProfile);
    } catch (error) {
      throw invalid(`Bad setting clamdProfile: ${messageOf(error)}`);
    }
  }

  version(): string {
    return versionReply(this.#appliance.engineAdmin.catalogue.current());
  }

  /** Resolves when the content has been read, and rejects if that broke off. `answer` never rejects. */
  async take(read: (maxBytes: number) => AsyncIterable<Buffer>, peer: Peer): Promise<{ answer: Promise<string> }> {
    const account = this.#account();
    const maxBytes = account.plan.maxFileSizeMb * MB;
    const caller: ScanCaller = {
      account,
      profileId: this.#profile?.id,
      requestId: randomUUID(),
      origin: 'clamd',
      address: peer.address,
    };
    try {
      this.#assertWelcome(caller);
    } catch (error) {
      // Clients read only once they have written all, and a session's next command lies behind the content.
      for await (const _dropped of read(maxBytes));
      return { answer: Promise.resolve(this.failureReply(error, caller.requestId)) };
    }
    const file = await this.#appliance.spool.take(read(maxBytes), maxBytes);
    if (file.size === CLAMDSCAN_CUT_BYTES) {
      await this.#appliance.spool.discard(file);
      throw tooLarge('The client has probably cut the file short.');
    }
    const answer = this.#scan(caller, file, peer.gone);
    return { answer: answer.catch((error) => (peer.gone.aborted ? '' : this.failureReply(error, caller.requestId))) };
  }

  failureReply(error: unknown, requestId: string = randomUUID()): string {
    const { log } = this.#appliance;
    const { code, message } = refusalOf(error, requestId, log);
    // Such a request is not in history, and many clients do not show the reason.
    if (error instanceof Refusal) log.warn({ requestId, code, reason: message }, 'a clamd request was refused');
    return errorReply(
      'stream',
      code === 'internal_error' ? `Internal error. See the log under ${requestId}.` : message,
    );
  }

  #account(): Account {
    const { accounts } = this.#appliance;
    const id = this.#profile?.account_id ?? accounts.operatorAccountId();
    const account = id === undefined ? undefined : accounts.find(id);
    if (!account) throw unavailable('no_account', 'The account that this listener scans for does not exist.');
    return account;
  }

  /** Refuses before any content is spooled. */
  #assertWelcome({ account, address }: ScanCaller): void {
    const { blockedIps, quota, dispatcher } = this.#appliance;
    if (address) blockedIps.assertNotBlocked(account, address);
    quota.assertLeft(account);
    dispatcher.assertRoom();
  }

  async #scan(caller: ScanCaller, file: Spooled, signal: AbortSignal): Promise<string> {
    const { scanner, spool, settings } = this.#appliance;
    try {
      const result = await scanner.scan(caller, { ...file, name: STREAM_NAME, scanType: 'file' }, { signal });
      return scanReply(result, settings.clamdReview);
    } finally {
      await spool.discard(file);
    }
  }
}
