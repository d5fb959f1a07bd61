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
  ],
};
