// Keeps a copy of what a profile with `quarantineUploads` has stopped, for an analyst to look at.
import { messageOf } from '../base/errors.js';
import type { Logger } from '../base/log.js';
import { MB } from '../base/units.js';
import type { Alerts } from '../messaging/alerts.js';
import { reasonToStop } from '../scans/monitor-mode.js';
import type { UploadKeeper } from '../scans/scanner.js';
import { chunksOf } from '../store/spool.js';
import type { Store } from '../store/store.js';
import type { Intake, StoppedFile } from './intake.js';

/** For an account. Strangers send these files, and must not be able to fill the disk with them. */
const MAX_FILES = 10_000;
const MAX_BYTES = 10 * 1024 * MB;

const KEPT = `SELECT count(*) AS count, total(size) AS bytes FROM files
              WHERE account_id = ? AND status = 'held' AND kind = 'upload'`;

export interface KeptUploadParts {
  readonly store: Store;
  readonly intake: Intake;
  readonly alerts: Alerts;
  readonly log: Logger;
}

export function uploadKeeperOf({ store, intake, alerts, log }: KeptUploadParts): UploadKeeper {
  return async (ticket, { source, mediaType }, result, record) => {
    const { accountId, origin, address = null, scanId } = ticket;
    const file: StoppedFile = {
      ...{ account_id: accountId, kind: 'upload', origin, address, source: ticket.source ?? address ?? origin },
      ...{ path: null, name: result.name, media_type: mediaType ?? null, size: result.size, sha256: result.hash },
      ...{ request_id: ticket.requestId, profile_id: ticket.profileId, scan_id: scanId },
      threat_level: result.safetyScore.threatLevel,
      reason: reasonToStop(result),
    };
    try {
      const { count = 0, bytes = 0 } = store.get<{ count: number; bytes: number }>(KEPT, accountId) ?? {};
      if (count >= MAX_FILES || bytes + file.size > MAX_BYTES) {
        throw new Error(`It holds at most ${MAX_FILES} uploads, or ${MAX_BYTES / 1024 / MB} GB of them.`);
      }
      await intake.hold(file, (write) => write(chunksOf(source)), record);
    } catch (error) {
      // The verdict matters more than the copy.
      log.warn({ scanId, reason: messageOf(error) }, 'a stopped upload was not kept');
      await store.write(() => {
        record();
        const message = `The upload ${file.name} was stopped, but could not be kept in the quarantine.`;
        alerts.raise(accountId, { type: 'quarantine_full', severity: 'warning', message, details: { scanId } });
      });
    }
  };
}
