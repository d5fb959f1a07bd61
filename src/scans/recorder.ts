// The end of every scan: one commit holds its record, its charge, its webhook and its event.
import type { BlockedIps } from '../accounts/blocked-ips.js';
import type { Account } from '../accounts/principal.js';
import type { Clock } from '../base/clock.js';
import { MINUTE_MS } from '../base/units.js';
import { TYPE_NOT_ALLOWED } from '../scoring/verdict.js';
import type { Outbox } from '../store/outbox.js';
import type { History, KeptHashes, ScanTicket } from './history.js';
import type { Profile } from './profiles.js';
import type { Quota } from './quota.js';
import type { ScanResult } from './result-schema.js';
import type { Webhooks } from './webhooks.js';

/** The outbox topic of a finished scan. Its payload is a `ScanFinished`. */
export const SCAN_FINISHED = 'scan.finished';
export type ScanFinished = ScanResult & Pick<ScanTicket, 'origin' | 'profileId'>;

export interface RecorderParts {
  readonly history: History;
  readonly quota: Quota;
  readonly webhooks: Webhooks;
  readonly blockedIps: BlockedIps;
  readonly outbox: Outbox;
  readonly clock: Clock;
}

/** Rejected also stands for an incomplete scan that the profile blocks. */
export const isTypeRefused = ({ safetyScore }: ScanResult): boolean =>
  safetyScore.threatLevel === 'Rejected' && safetyScore.primaryThreat === TYPE_NOT_ALLOWED;

type RecordListener = (ticket: ScanTicket, result: ScanResult) => void;

export class Recorder {
  #listener: RecordListener | undefined;
  readonly #parts: RecorderParts;

  constructor(parts: RecorderParts) {
    this.#parts = parts;
  }

  /** `listener` runs inside the write. */
  onRecord(listener: RecordListener): void {
    this.#listener = listener;
  }

  /** Inside a write. `json` is that of the result. */
  record(
    account: Account,
    profile: Profile,
    ticket: ScanTicket,
    result: ScanResult,
    json: string,
    hashes: KeptHashes,
  ): void {
    const { history, quota, webhooks, outbox } = this.#parts;
    const { threatLevel } = result.safetyScore;
    const isCharged = threatLevel !== 'Error' && !isTypeRefused(result);
    history.insert(ticket, result, json, Number(isCharged), hashes);
    this.#listener?.(ticket, result);
    if (isCharged) quota.charge(account.id);
    if (profile.hasWebhook && account.plan.webhooks) webhooks.enqueue(ticket, result);
    if (threatLevel === 'Malicious' && !result.mode && ticket.address)
      this.#blockRepeatOffender(account, ticket.address);
    const { origin, profileId } = ticket;
    outbox.emit(SCAN_FINISHED, account.id, () =>
      JSON.stringify({ ...result, origin, profileId } satisfies ScanFinished),
    );
  }

  #blockRepeatOffender(account: Account, address: string): void {
    const { blockedIps, history, clock } = this.#parts;
    const { enabled, threshold, windowMinutes, blockMinutes } = blockedIps.autoBlock(account.id);
    if (!enabled || !account.plan.blockedIps) return;
    const count = history.countMalicious(account.id, address, clock() - windowMinutes * MINUTE_MS);
    if (count < threshold) return;
    const reason = `${count} Malicious verdicts within ${windowMinutes} minutes`;
    const expiresAt = blockMinutes === null ? null : clock() + blockMinutes * MINUTE_MS;
    blockedIps.insert({ account }, { ip: address, reason, expiresAt }, true);
  }
}
