import type { Accounts } from '../accounts/accounts.js';
import type { AuditLog } from '../accounts/audit.js';
import type { Keys, ProfileDirectory } from '../accounts/keys.js';
import type { Roles } from '../accounts/roles.js';
import type { Clock } from '../base/clock.js';
import type { Logger } from '../base/log.js';
import { Periodic } from '../base/periodic.js';
import type { Tally } from '../base/tally.js';
import { SECOND_MS } from '../base/units.js';
import { AlarmMonitor } from '../messaging/alarms/alarm-monitor.js';
import { AlarmRules } from '../messaging/alarms/alarm-rules.js';
import { Alarms } from '../messaging/alarms/alarms.js';
import { RuleLookup } from '../messaging/alarms/rule-lookup.js';
import { Alerts } from '../messaging/alerts.js';
import { Answers } from '../messaging/answers.js';
import { Commands } from '../messaging/commands.js';
import { DataUsage } from '../messaging/data-usage.js';
import { deviceActionsOf } from '../messaging/device-actions.js';
import { Directories } from '../messaging/directories.js';
import { Entities } from '../messaging/entities.js';
import { EntityLookup } from '../messaging/entity-lookup.js';
import type { DeviceActions } from '../messaging/events.js';
import { Fanouts } from '../messaging/fanouts.js';
import { Clips } from '../messaging/files/clips.js';
import { Downloads } from '../messaging/files/downloads.js';
import { FileContents } from '../messaging/files/file-contents.js';
import { FileRecords } from '../messaging/files/file-records.js';
import { FileScans } from '../messaging/files/file-scans.js';
import { Transfers } from '../messaging/files/transfers.js';
import { Inboxes } from '../messaging/inboxes.js';
import { MessageHistory } from '../messaging/message-history.js';
import { MqttSessions } from '../messaging/mqtt-sessions.js';
import { Presence } from '../messaging/presence.js';
import { Publisher } from '../messaging/publisher.js';
import { Series } from '../messaging/series/series.js';
import { SeriesPacker } from '../messaging/series/series-packer.js';
import { Services } from '../messaging/services.js';
import { States } from '../messaging/states.js';
import type { Scanner } from '../scans/scanner.js';
import type { Outbox } from '../store/outbox.js';
import type { SecretBox } from '../store/secret-box.js';
import type { Spool } from '../store/spool.js';
import type { Store } from '../store/store.js';
import { confinementOf } from './confinement.js';
import type { Settings } from './settings.js';

const UPKEEP_INTERVAL_MS = 2 * SECOND_MS;

interface MessagingNeeds {
  readonly settings: Settings;
  readonly store: Store;
  readonly outbox: Outbox;
  readonly secrets: SecretBox;
  readonly spool: Spool;
  readonly scanner: Scanner;
  readonly audit: AuditLog;
  readonly accounts: Accounts;
  readonly keys: Keys;
  readonly profiles: ProfileDirectory;
  readonly roles: Roles;
  readonly metrics: Tally;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface Messaging {
  readonly entityLookup: EntityLookup;
  readonly entities: Entities;
  readonly directories: Directories;
  readonly services: Services;
  readonly fanouts: Fanouts;
  readonly publisher: Publisher;
  readonly inboxes: Inboxes;
  readonly answers: Answers;
  readonly states: States;
  readonly presence: Presence;
  readonly mqttSessions: MqttSessions;
  readonly history: MessageHistory;
  readonly series: Series;
  readonly dataUsage: DataUsage;
  readonly alerts: Alerts;
  readonly alarms: Alarms;
  readonly alarmMonitor: AlarmMonitor;
  readonly alarmRules: AlarmRules;
  readonly fileRecords: FileRecords;
  readonly fileScans: FileScans;
  readonly fileContents: FileContents;
  readonly commands: Commands;
  readonly downloads: Downloads;
  readonly transfers: Transfers;
  readonly clips: Clips;
  /** What workflows may do. */
  readonly actions: DeviceActions;
  /** Raises due alarms, reports silent entities and expires what is stale. */
  readonly upkeep: Periodic;
  /** Packs readings for charts. Apart from the upkeep, since it may take minutes after an upgrade. */
  readonly packing: Periodic;
  resume(): void;
  stop(): Promise<void>;
}

export function wireMessaging(needs: MessagingNeeds): Messaging {
  const { settings, store, outbox, audit, clock, log } = needs;
  const entityLookup = new EntityLookup(store, settings.region);
  const alerts = new Alerts(store, audit, clock);
  const alarms = new Alarms({ ...needs, entityLookup, alerts });
  const alarmParts = { ...needs, entityLookup, alarms, ruleLookup: new RuleLookup(store, entityLookup) };
  const alarmMonitor = new AlarmMonitor(alarmParts);
  const answers = new Answers(store);
  const basics = {
    entityLookup,
    alerts,
    alarms,
    alarmMonitor,
    alarmRules: new AlarmRules({ ...alarmParts, alarmMonitor }),
    directories: new Directories(store, audit, clock),
    services: new Services(store, audit, clock),
    fanouts: new Fanouts(store, audit, entityLookup, clock),
    inboxes: new Inboxes(store, entityLookup, clock),
    answers,
    commands: new Commands(store, entityLookup, answers, clock),
    states: new States(store, outbox, entityLookup, clock),
    presence: new Presence({ ...needs, entityLookup, alerts, offlineAfterSeconds: settings.offlineAfterSeconds }),
    history: new MessageHistory(store, entityLookup, clock),
    series: new Series(store, clock),
    seriesPacker: new SeriesPacker(store),
    dataUsage: new DataUsage(store, alerts, clock),
  };
  const parts = { ...needs, ...basics };
  const publisher = new Publisher(parts);
  const records = new FileRecords(store, entityLookup, clock, needs.metrics);
  const contents = new FileContents(settings.dataDir, store, needs.secrets, clock);
  const scans = new FileScans({ ...parts, records, contents, concurrency: settings.threads });
  const fileParts = { ...parts, records, contents, scans };
  const downloads = new Downloads(fileParts);
  const clips = new Clips({ ...fileParts, confinement: confinementOf(settings) });
  const upkeep = new Periodic('messaging', UPKEEP_INTERVAL_MS, log, async () => {
    await alarmMonitor.raiseDue();
    await basics.presence.reportSilent();
    await basics.inboxes.expire();
    await contents.tidy();
  });
  const packing = new Periodic('series', UPKEEP_INTERVAL_MS, log, () => basics.seriesPacker.pack());
  return {
    ...basics,
    packing,
    publisher,
    mqttSessions: new MqttSessions(store, clock),
    upkeep,
    clips,
    fileRecords: records,
    fileScans: scans,
    fileContents: contents,
    downloads,
    transfers: new Transfers({ ...fileParts, downloads }),
    entities: new Entities(fileParts),
    actions: deviceActionsOf({ ...parts, publisher }),
    resume(): void {
      scans.resume();
      upkeep.start();
      packing.start();
    },
    async stop(): Promise<void> {
      upkeep.stop();
      packing.stop();
      await Promise.all([scans.stop(), clips.stop()]);
    },
  };
}
