import type { Schema } from '../store/migrations.js';
import type { Prunable } from '../store/prune.js';
import { ALARM_TABLES } from './alarms/tables.js';
import { IS_OPEN_ALERT } from './alerts.js';
import { HAS_CONTENT } from './files/file-records.js';
import { SERIES_TABLES } from './series/tables.js';

export const PRUNABLE_HEARTBEATS: Prunable = { table: 'heartbeats', timeColumn: 'received_at' };

/** Messages, and the records round them. What still waits for a device or a person stays. */
export const PRUNABLE_MESSAGES: readonly Prunable[] = [
  {
    table: 'messages',
    timeColumn: 'received_at',
    unless: "EXISTS (SELECT 1 FROM deliveries WHERE message_seq = seq AND status = 'pending')",
  },
  { table: 'alerts', timeColumn: 'created_at', unless: IS_OPEN_ALERT },
  { table: 'alarms', timeColumn: 'raised_at', unless: 'cleared_at IS NULL' },
  { table: 'files', timeColumn: 'created_at', unless: HAS_CONTENT },
];

// Large tables name an entity by its number, which is never used twice. History outlives the entity, so it has no
// foreign key to it. A `source` or `dest` is the end of a resource path, such as `entity:pump-1`.
export const messagingSchema: Schema = {
  area: 'messaging',
  migrations: [
    `CREATE TABLE directories (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       parent_id TEXT REFERENCES directories,
       name TEXT NOT NULL,
       created_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX directories_by_account ON directories (account_id);
     CREATE INDEX directories_by_parent ON directories (parent_id);

     CREATE TABLE services (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       actions TEXT NOT NULL,
       created_at INTEGER NOT NULL,
       UNIQUE (account_id, name)
     ) STRICT;

     CREATE TABLE entities (
       no INTEGER PRIMARY KEY AUTOINCREMENT,
       id TEXT NOT NULL UNIQUE,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       directory_id TEXT REFERENCES directories,
       service_id TEXT REFERENCES services,
       offline_after_seconds INTEGER,
       last_seen_at INTEGER,
       is_watched INTEGER NOT NULL DEFAULT 0,
       created_at INTEGER NOT NULL,
       UNIQUE (account_id, name)
     ) STRICT;
     CREATE INDEX entities_by_directory ON entities (directory_id) WHERE directory_id IS NOT NULL;
     CREATE INDEX entities_by_service ON entities (service_id) WHERE service_id IS NOT NULL;

     CREATE TABLE entity_details (
       no INTEGER PRIMARY KEY REFERENCES entities ON DELETE CASCADE,
       tags TEXT NOT NULL,
       metadata TEXT NOT NULL
     ) STRICT;

     CREATE TABLE entity_states (
       no INTEGER PRIMARY KEY REFERENCES entities ON DELETE CASCADE,
       state TEXT NOT NULL
     ) STRICT;

     CREATE TABLE former_entity_names (
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       no INTEGER NOT NULL,
       PRIMARY KEY (account_id, name)
     ) STRICT, WITHOUT ROWID;

     CREATE TABLE fanouts (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       created_at INTEGER NOT NULL,
       UNIQUE (account_id, name)
     ) STRICT;
     CREATE TABLE fanout_tags (
       fanout_id TEXT NOT NULL REFERENCES fanouts ON DELETE CASCADE,
       account_id TEXT NOT NULL,
       tag TEXT NOT NULL
     ) STRICT;
     CREATE INDEX fanout_tags_by_tag ON fanout_tags (account_id, tag);
     CREATE INDEX fanout_tags_by_fanout ON fanout_tags (fanout_id);
     CREATE TABLE fanout_members (
       fanout_id TEXT NOT NULL REFERENCES fanouts ON DELETE CASCADE,
       entity_no INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
       PRIMARY KEY (fanout_id, entity_no)
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX fanout_members_by_entity ON fanout_members (entity_no);

     CREATE TABLE messages (
       seq INTEGER PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       type TEXT NOT NULL,
       source_no INTEGER,
       source TEXT NOT NULL,
       dest TEXT,
       received_at INTEGER NOT NULL,
       sent_at INTEGER NOT NULL,
       given_timestamp TEXT,
       validation TEXT NOT NULL,
       tags TEXT NOT NULL,
       data TEXT NOT NULL
     ) STRICT;
     CREATE INDEX messages_by_account ON messages (account_id, type);
     CREATE INDEX messages_by_source ON messages (source_no, type);

     CREATE TABLE deliveries (
       message_seq INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
       entity_no INTEGER NOT NULL,
       status TEXT NOT NULL,
       expires_at INTEGER,
       leased_until INTEGER,
       PRIMARY KEY (message_seq, entity_no)
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX deliveries_by_entity ON deliveries (entity_no, message_seq);
     CREATE INDEX pending_deliveries ON deliveries (entity_no, message_seq) WHERE status = 'pending';
     CREATE INDEX expiring_deliveries ON deliveries (expires_at) WHERE status = 'pending' AND expires_at IS NOT NULL;

     CREATE TABLE heartbeats (
       seq INTEGER PRIMARY KEY,
       entity_no INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
       received_at INTEGER NOT NULL,
       given_timestamp TEXT,
       data TEXT NOT NULL
     ) STRICT;
     CREATE INDEX heartbeats_by_entity ON heartbeats (entity_no);

     CREATE TABLE message_usage (
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       day TEXT NOT NULL,
       messages INTEGER NOT NULL,
       bytes INTEGER NOT NULL,
       PRIMARY KEY (account_id, day)
     ) STRICT, WITHOUT ROWID;

     CREATE TABLE alerts (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       type TEXT NOT NULL,
       severity TEXT NOT NULL,
       message TEXT NOT NULL,
       entity_id TEXT,
       entity_name TEXT,
       details TEXT NOT NULL,
       repeat_key TEXT,
       count INTEGER NOT NULL DEFAULT 1,
       created_at INTEGER NOT NULL,
       last_at INTEGER NOT NULL,
       acknowledged_at INTEGER,
       acknowledged_by TEXT
     ) STRICT;
     CREATE INDEX alerts_by_account ON alerts (account_id, last_at);
     CREATE UNIQUE INDEX open_alerts ON alerts (account_id, repeat_key) WHERE acknowledged_at IS NULL;

     CREATE TABLE files (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       kind TEXT NOT NULL,
       status TEXT NOT NULL,
       source_no INTEGER,
       source TEXT NOT NULL,
       dest TEXT,
       name TEXT NOT NULL,
       size INTEGER NOT NULL,
       sha256 TEXT NOT NULL,
       request_id TEXT NOT NULL,
       attempts INTEGER NOT NULL DEFAULT 0,
       scan_id TEXT,
       threat_level TEXT,
       reason TEXT,
       clip_type TEXT,
       frames INTEGER,
       fps REAL,
       created_at INTEGER NOT NULL,
       expires_at INTEGER
     ) STRICT;
     CREATE INDEX files_by_account ON files (account_id, status);
     CREATE INDEX files_by_source ON files (source_no);
     CREATE INDEX expiring_files ON files (expires_at) WHERE expires_at IS NOT NULL;
     CREATE TABLE file_recipients (
       file_seq INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
       entity_no INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
       downloaded_at INTEGER,
       PRIMARY KEY (file_seq, entity_no)
     ) STRICT, WITHOUT ROWID;
     CREATE INDEX file_recipients_by_entity ON file_recipients (entity_no, downloaded_at);`,
    'ALTER TABLE files ADD COLUMN address TEXT;',
    `ALTER TABLE deliveries ADD COLUMN delivered_at INTEGER;
     CREATE TABLE answers (
       message_seq INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
       entity_no INTEGER NOT NULL,
       answered_at INTEGER NOT NULL,
       data TEXT NOT NULL,
       PRIMARY KEY (message_seq, entity_no)
     ) STRICT;`,
    ALARM_TABLES,
    `CREATE TABLE state_times (
       no INTEGER PRIMARY KEY REFERENCES entities ON DELETE CASCADE,
       replaced_at INTEGER NOT NULL,
       times TEXT NOT NULL
     ) STRICT;`,
    SERIES_TABLES,
    `ALTER TABLE files ADD COLUMN origin TEXT NOT NULL DEFAULT 'transfer';
     ALTER TABLE files ADD COLUMN profile_id TEXT;
     ALTER TABLE files ADD COLUMN media_type TEXT;
     ALTER TABLE files ADD COLUMN path BLOB;`,
    `ALTER TABLE file_recipients ADD COLUMN progress TEXT;
     UPDATE file_recipients SET progress = (SELECT '{"parts":[{"start":0,"end":' || size || '}]}' FROM files WHERE seq = file_seq)
     WHERE downloaded_at IS NOT NULL;`,
  ],
};
