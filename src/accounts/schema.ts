import type { Schema } from '../store/migrations.js';

export const accountsSchema: Schema = {
  area: 'accounts',
  migrations: [
    `CREATE TABLE plans (name TEXT PRIMARY KEY, limits TEXT NOT NULL) STRICT;

     CREATE TABLE accounts (
       id TEXT PRIMARY KEY,
       name TEXT NOT NULL,
       plan TEXT NOT NULL,
       is_test INTEGER NOT NULL,
       auto_block TEXT,
       created_at INTEGER NOT NULL
     ) STRICT;

     CREATE TABLE roles (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       permissions TEXT NOT NULL,
       UNIQUE (account_id, name)
     ) STRICT;

     CREATE TABLE api_keys (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       token_hash TEXT NOT NULL UNIQUE,
       hint TEXT NOT NULL,
       role TEXT NOT NULL,
       profile_id TEXT,
       entity_id TEXT,
       is_operator INTEGER NOT NULL,
       created_at INTEGER NOT NULL,
       rotated_at INTEGER
     ) STRICT;
     CREATE INDEX api_keys_by_account ON api_keys (account_id);
     CREATE INDEX api_keys_by_entity ON api_keys (entity_id) WHERE entity_id IS NOT NULL;

     CREATE TABLE users (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       email TEXT NOT NULL UNIQUE,
       password_hash TEXT NOT NULL,
       role TEXT NOT NULL,
       is_operator INTEGER NOT NULL,
       created_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX users_by_account ON users (account_id);

     CREATE TABLE sessions (
       token_hash TEXT PRIMARY KEY,
       user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
       expires_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX sessions_by_user ON sessions (user_id);
     CREATE TRIGGER password_change_ends_sessions AFTER UPDATE ON users WHEN new.password_hash <> old.password_hash
     BEGIN DELETE FROM sessions WHERE user_id = new.id; END;

     CREATE TABLE audit_log (
       seq INTEGER PRIMARY KEY AUTOINCREMENT,
       id TEXT NOT NULL,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       action TEXT NOT NULL,
       resource_type TEXT NOT NULL,
       resource_id TEXT,
       resource_name TEXT,
       user_email TEXT,
       details TEXT NOT NULL,
       created_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX audit_log_by_account ON audit_log (account_id, seq);

     CREATE TABLE blocked_ips (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       ip TEXT NOT NULL,
       reason TEXT,
       is_automatic INTEGER NOT NULL,
       expires_at INTEGER,
       created_at INTEGER NOT NULL,
       UNIQUE (account_id, ip)
     ) STRICT;`,

    'ALTER TABLE api_keys ADD COLUMN is_profile_locked INTEGER NOT NULL DEFAULT 0',

    `CREATE TABLE identity_providers (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       settings TEXT NOT NULL,
       sealed_secret BLOB,
       created_at INTEGER NOT NULL
     ) STRICT;

     ALTER TABLE accounts ADD COLUMN requires_totp INTEGER NOT NULL DEFAULT 0;

     ALTER TABLE users ADD COLUMN is_disabled INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE users ADD COLUMN sealed_totp BLOB;
     ALTER TABLE users ADD COLUMN sealed_pending_totp BLOB;
     ALTER TABLE users ADD COLUMN totp_step INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE users ADD COLUMN recovery_hashes TEXT NOT NULL DEFAULT '[]';
     ALTER TABLE users ADD COLUMN provider_id TEXT REFERENCES identity_providers ON DELETE CASCADE;
     ALTER TABLE users ADD COLUMN subject TEXT;
     ALTER TABLE users ADD COLUMN provider_groups TEXT NOT NULL DEFAULT '[]';
     CREATE UNIQUE INDEX users_by_subject ON users (provider_id, subject);

     ALTER TABLE sessions ADD COLUMN confirmed_at INTEGER NOT NULL DEFAULT 0;
     ALTER TABLE sessions ADD COLUMN sealed_credential BLOB;`,

    // No foreign key: a key whose owner is deleted must stay limited.
    `ALTER TABLE api_keys ADD COLUMN owner_id TEXT;
     CREATE INDEX api_keys_by_owner ON api_keys (owner_id) WHERE owner_id IS NOT NULL;`,
  ],
};
