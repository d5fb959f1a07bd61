// Stands in for a key: every client of a listener scans for the one profile that the settings name.
import { randomUUID } from 'node:crypto';
import type { Appliance } from '../../app/appliance.js';
import { invalid, messageOf, Refusal, unavailable } from '../../base/errors.js';
import { setDestination } from '../../scans/history.js';
import type { ProfileRow } from '../../scans/profiles.js';
import type { HashedSubmission } from '../../scans/result.js';
import type { ScanResult } from '../../scans/result-schema.js';
import { ownerOfScan, type RunOptions, type ScanCaller } from '../../scans/scanner.js';
import { findProfile } from '../../scans/stored-policy.js';
import { refusalOf } from '../answers.js';
import { hasFailed } from './threat-name.js';

export class Entrance {
  readonly #appliance: Appliance;
  readonly #origin: 'clamd' | 'icap';
  /** Undefined for the default profile of the operator's account, which the first start has yet to make. */
  readonly #profile: ProfileRow | undefined;

  /** Throws when the settings name a profile that does not exist. */
  constructor(appliance: Appliance, origin: 'clamd' | 'icap') {
    this.#appliance = appliance;
    this.#origin = origin;
    const named = appliance.settings[`${origin}Profile`];
    try {
      this.#profile = named === undefined ? undefined : findProfile(appliance.store, named);
    } catch (error) {
      throw invalid(`Bad setting ${origin}Profile: ${messageOf(error)}`);
    }
    if (this.#profile) appliance.profiles.pin(this.#profile.id, `The ${origin === 'icap' ? 'ICAP' : origin} listener`);
  }

  caller(address: string | undefined): ScanCaller {
    const { accounts } = this.#appliance;
    const id = this.#profile?.account_id ?? accounts.operatorAccountId();
    const account = id === undefined ? undefined : accounts.find(id);
    if (!account) throw unavailable('no_account', 'The account that this listener scans for does not exist.');
    return { account, profileId: this.#profile?.id, requestId: randomUUID(), origin: this.#origin, address };
  }

  /** Refuses before any content is spooled. */
  assertWelcome(caller: ScanCaller): void {
    const { account, address } = caller;
    const { blockedIps, quota, dispatcher } = this.#appliance;
    if (address) blockedIps.assertNotBlocked(account, address);
    quota.assertLeft(account);
    dispatcher.assertRoom(ownerOfScan(caller));
  }

  /** A Review that the listener's settings pass has gone through. History says so, and the look-back then covers it. */
  scan(caller: ScanCaller, file: HashedSubmission, options: RunOptions): Promise<ScanResult> {
    const { scanner, store, settings } = this.#appliance;
    const passesReview = this.#origin === 'icap' ? settings.icapReview === 'allow' : settings.clamdReview === 'ok';
    const alsoWrite = (result: ScanResult): void => {
      if (!passesReview || result.safetyScore.recommendedAction !== 'Review' || hasFailed(result)) return;
      setDestination(store, result.scanId, caller.destination ?? caller.address ?? 'a local client');
    };
    return scanner.scan(caller, file, { ...options, alsoWrite });
  }

  /** What a client may be told of an error. */
  reasonOf(error: unknown, requestId: string = randomUUID()): string {
    const { log } = this.#appliance;
    const { code, message } = refusalOf(error, requestId, log);
    // Such a request is not in history, and many clients do not show the reason.
    if (error instanceof Refusal) {
      log.warn(
        { requestId, code, reason: message },
        `${this.#origin === 'icap' ? 'an ICAP' : 'a clamd'} request was refused`,
      );
    }
    return code === 'internal_error' ? `Internal error. See the log under ${requestId}.` : message;
  }
}
