import type { Schema } from '../store/migrations.js';

export const scansSchema: Schema = {
  area: 'scans',
  migrations: [
    `CREATE TABLE profiles (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       is_default INTEGER NOT NULL,
       settings TEXT NOT NULL,
       sealed_webhook BLOB,
       created_at INTEGER NOT NULL,
       updated_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX profiles_by_account ON profiles (account_id, is_default);

     CREATE TABLE allowed_hashes (
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       hash TEXT NOT NULL,
       reason TEXT,
       created_at INTEGER NOT NULL,
       PRIMARY KEY (account_id, hash)
     ) STRICT;

     CREATE TABLE scans (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       request_id TEXT NOT NULL,
       profile_id TEXT NOT NULL,
       origin TEXT NOT NULL,
       address TEXT,
       scan_type TEXT NOT NULL,
       name TEXT NOT NULL,
       hash TEXT NOT NULL,
       size INTEGER NOT NULL,
       content_type TEXT NOT NULL,
       score INTEGER NOT NULL,
       threat_level TEXT NOT NULL,
       action TEXT NOT NULL,
       primary_threat TEXT NOT NULL,
       scan_time_ms INTEGER NOT NULL,
       credits INTEGER NOT NULL,
       created_at INTEGER NOT NULL,
       result TEXT NOT NULL
     ) STRICT;
     CREATE INDEX scans_by_account ON scans (account_id, created_at);
     CREATE INDEX malicious_scans ON scans (account_id, address, created_at) WHERE threat_level = 'Malicious';

     CREATE TABLE pending_scans (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       request_id TEXT NOT NULL,
       profile_id TEXT NOT NULL,
       origin TEXT NOT NULL,
       address TEXT,
       name TEXT NOT NULL,
       hash TEXT NOT NULL,
       size INTEGER NOT NULL,
       attempts INTEGER NOT NULL DEFAULT 0,
       created_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX pending_scans_by_account ON pending_scans (account_id);

     CREATE TABLE scan_usage (
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       day TEXT NOT NULL,
       credits INTEGER NOT NULL,
       PRIMARY KEY (account_id, day)
     ) STRICT, WITHOUT ROWID;

     CREATE TABLE culprits (key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, error TEXT NOT NULL) STRICT;

     CREATE TABLE webhook_deliveries (
       seq INTEGER PRIMARY KEY,
       profile_id TEXT NOT NULL REFERENCES profiles ON DELETE CASCADE,
       scan_id TEXT,
       request_id TEXT NOT NULL,
       status TEXT NOT NULL,
       http_status INTEGER,
       error TEXT,
       duration_ms INTEGER,
       created_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX webhook_deliveries_by_profile ON webhook_deliveries (profile_id, seq);
     CREATE INDEX queued_webhook_deliveries ON webhook_deliveries (profile_id, seq) WHERE status = 'queued';`,
    'ALTER TABLE pending_scans ADD COLUMN media_type TEXT;',
    'ALTER TABLE profiles ADD COLUMN sealed_passwords BLOB;',
    'ALTER TABLE scans ADD COLUMN action_if_enforced TEXT;',
    `ALTER TABLE scans ADD COLUMN source TEXT;
     ALTER TABLE scans ADD COLUMN destination TEXT;`,
    `ALTER TABLE scans ADD COLUMN md5 TEXT;
     ALTER TABLE scans ADD COLUMN sha1 TEXT;
     CREATE TABLE scan_members (id INTEGER PRIMARY KEY, members TEXT NOT NULL) STRICT;
     CREATE VIRTUAL TABLE scan_index USING fts5 (terms, content = '', contentless_delete = 1, tokenize = ascii);
     CREATE TRIGGER forget_scan AFTER DELETE ON scans BEGIN
       DELETE FROM scan_members WHERE id BETWEEN old.seq << 16 AND (old.seq << 16) + 65535;
       DELETE FROM scan_index WHERE rowid BETWEEN old.seq << 16 AND (old.seq << 16) + 65535;
     END;

     CREATE TABLE history_progress (
       indexed INTEGER NOT NULL,
       looked_back INTEGER NOT NULL,
       looked_back_under TEXT NOT NULL
     ) STRICT;
     INSERT INTO history_progress VALUES (0, 0, '');

     CREATE TABLE look_back_matches (
       scan_seq INTEGER PRIMARY KEY REFERENCES scans ON DELETE CASCADE,
       account_id TEXT NOT NULL,
       sha256 TEXT NOT NULL,
       is_definite INTEGER NOT NULL,
       listing TEXT NOT NULL,
       is_raised INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX look_back_matches_by_hash ON look_back_matches (account_id, sha256);
     CREATE INDEX unraised_look_back_matches ON look_back_matches (account_id, sha256) WHERE is_raised = 0;`,
    `ALTER TABLE webhook_deliveries ADD COLUMN is_allow INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE webhook_deliveries ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE webhook_deliveries ADD COLUMN failed_attempts TEXT NOT NULL DEFAULT '[]';
     ALTER TABLE webhook_deliveries ADD COLUMN next_attempt_at INTEGER NOT NULL DEFAULT 0;
     UPDATE webhook_deliveries SET attempts = 1 WHERE status IN ('delivered', 'failed');
     UPDATE webhook_deliveries SET next_attempt_at = created_at,
       is_allow = EXISTS (SELECT 1 FROM scans WHERE id = scan_id AND action = 'Allow') WHERE status = 'queued';
     DROP INDEX queued_webhook_deliveries;
     CREATE INDEX due_webhook_deliveries ON webhook_deliveries (profile_id, next_attempt_at) WHERE status = 'queued';
     CREATE INDEX droppable_webhook_deliveries ON webhook_deliveries (profile_id, is_allow DESC) WHERE status = 'queued';
     CREATE INDEX finished_webhook_deliveries ON webhook_deliveries (profile_id) WHERE status NOT IN ('queued', 'sending');

     -- Counting a long queue would slow every scan.
     CREATE TABLE webhook_queues (
       profile_id TEXT PRIMARY KEY REFERENCES profiles ON DELETE CASCADE,
       length INTEGER NOT NULL
     ) STRICT, WITHOUT ROWID;
     INSERT INTO webhook_queues
       SELECT profile_id, count(*) FROM webhook_deliveries WHERE status IN ('queued', 'sending') GROUP BY profile_id;
     CREATE TRIGGER webhook_queued AFTER INSERT ON webhook_deliveries WHEN new.status IN ('queued', 'sending') BEGIN
       INSERT INTO webhook_queues VALUES (new.profile_id, 1) ON CONFLICT DO UPDATE SET length = length + 1;
     END;
     CREATE TRIGGER webhook_finished AFTER UPDATE OF status ON webhook_deliveries
     WHEN old.status IN ('queued', 'sending') AND new.status NOT IN ('queued', 'sending') BEGIN
       UPDATE webhook_queues SET length = length - 1 WHERE profile_id = new.profile_id;
     END;`,
  ],
};
