// Wires the quarantine, and the drop folder that fills it and delivers from it.
import type { AuditLog } from '../accounts/audit.js';
import { DropFolder, type DropFolderNeeds } from '../drop-folder/drop-folder.js';
import { type Versions, versionsOf } from '../drop-folder/report.js';
import type { ScanPool } from '../engines/pool/pool.js';
import { Intake } from '../quarantine/intake.js';
import { uploadKeeperOf } from '../quarantine/kept-uploads.js';
import { Quarantine } from '../quarantine/quarantine.js';
import type { EngineAdmin } from './engine-admin.js';
import type { Settings } from './settings.js';
import type { Messaging } from './wire-messaging.js';

interface QuarantineNeeds extends DropFolderNeeds {
  readonly settings: Settings;
  readonly audit: AuditLog;
  readonly pool: ScanPool;
  readonly engineAdmin: EngineAdmin;
}

export interface QuarantineWiring {
  readonly quarantine: Quarantine;
  /** Only with the setting. */
  readonly dropFolder: DropFolder | undefined;
}

export function wireQuarantine(needs: QuarantineNeeds, messaging: Messaging): QuarantineWiring {
  const { settings, pool, engineAdmin, scanner } = needs;
  const { alerts, fileRecords: records, fileContents: contents, fileScans: scans } = messaging;
  const intake = new Intake({ ...needs, records, contents, dataDir: settings.dataDir });
  const parts = { ...needs, alerts, records, contents, scans, intake };
  scanner.keeper = uploadKeeperOf(parts);
  const versions = (profile: string): Versions => versionsOf(profile, pool, engineAdmin.catalogue);
  const dropFolder = settings.dropFolder ? new DropFolder({ ...parts, versions }, settings.dropFolder) : undefined;
  return { quarantine: new Quarantine({ ...parts, dropFolder }), dropFolder };
}
