import type { Schema } from '../store/migrations.js';

// Large values come last in each row, so that reading the others does not page through them.
export const workflowsSchema: Schema = {
  area: 'workflows',
  migrations: [
    `CREATE TABLE workflows (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       description TEXT NOT NULL,
       version INTEGER NOT NULL,
       enabled INTEGER NOT NULL,
       exposed INTEGER NOT NULL,
       tags TEXT NOT NULL,
       triggers_per_minute INTEGER,
       node_count INTEGER NOT NULL,
       created_at INTEGER NOT NULL,
       updated_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX workflows_by_account ON workflows (account_id);

     -- A version outlives its workflow for as long as a run needs it.
     CREATE TABLE workflow_versions (
       workflow_id TEXT NOT NULL,
       version INTEGER NOT NULL,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       name TEXT NOT NULL,
       program TEXT NOT NULL,
       PRIMARY KEY (workflow_id, version)
     ) STRICT;
     CREATE INDEX workflow_versions_by_account ON workflow_versions (account_id);

     CREATE TABLE workflow_resources (
       id TEXT PRIMARY KEY,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       kind TEXT NOT NULL,
       name TEXT NOT NULL,
       workflow_id TEXT REFERENCES workflows ON DELETE CASCADE,
       created_at INTEGER NOT NULL,
       updated_at INTEGER NOT NULL,
       sealed BLOB,
       body TEXT NOT NULL
     ) STRICT;
     CREATE INDEX workflow_resources_by_name ON workflow_resources (account_id, kind, name);
     CREATE INDEX workflow_resources_by_workflow ON workflow_resources (workflow_id) WHERE workflow_id IS NOT NULL;

     CREATE TABLE workflow_schedules (
       subscription_id TEXT PRIMARY KEY REFERENCES workflow_resources ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
       due_at INTEGER NOT NULL
     ) STRICT;
     CREATE INDEX workflow_schedules_due ON workflow_schedules (due_at);

     CREATE TABLE runs (
       seq INTEGER PRIMARY KEY,
       id TEXT NOT NULL UNIQUE,
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       workflow_id TEXT NOT NULL,
       version INTEGER NOT NULL,
       trigger TEXT NOT NULL,
       parent_id TEXT,
       root_id TEXT,
       chain TEXT NOT NULL,
       status TEXT NOT NULL,
       error TEXT,
       created_at INTEGER NOT NULL,
       queued_at INTEGER NOT NULL,
       started_at INTEGER,
       resumed_at INTEGER,
       time_left_ms INTEGER,
       finished_at INTEGER,
       input TEXT NOT NULL,
       output TEXT
     ) STRICT;
     CREATE INDEX runs_by_account ON runs (account_id);
     CREATE INDEX runs_by_workflow ON runs (workflow_id);
     CREATE INDEX runs_by_root ON runs (root_id) WHERE root_id IS NOT NULL;
     CREATE INDEX runs_queued ON runs (account_id, queued_at) WHERE status = 'queued';
     CREATE INDEX runs_running ON runs (seq) WHERE status = 'running';

     CREATE TABLE run_steps (
       run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
       seq INTEGER NOT NULL,
       scope TEXT NOT NULL,
       node_id TEXT NOT NULL,
       type TEXT NOT NULL,
       execution INTEGER NOT NULL,
       status TEXT NOT NULL,
       attempts INTEGER NOT NULL,
       started_at INTEGER NOT NULL,
       finished_at INTEGER,
       finish_order INTEGER,
       error TEXT,
       memo TEXT,
       output TEXT,
       PRIMARY KEY (run_id, seq)
     ) STRICT;

     CREATE TABLE run_notices (
       run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
       text TEXT NOT NULL,
       UNIQUE (run_id, text)
     ) STRICT;

     CREATE TABLE workflow_usage (
       account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
       month INTEGER NOT NULL,
       runs INTEGER NOT NULL,
       compute_units INTEGER NOT NULL,
       PRIMARY KEY (account_id, month)
     ) STRICT, WITHOUT ROWID;`,

    `ALTER TABLE workflows ADD COLUMN alert_on_failure INTEGER NOT NULL DEFAULT 1;
     ALTER TABLE run_steps ADD COLUMN input TEXT;
     ALTER TABLE runs ADD COLUMN queue TEXT;
     ALTER TABLE runs ADD COLUMN retry_for_ms INTEGER;
     ALTER TABLE runs ADD COLUMN retry_at INTEGER;
     ALTER TABLE runs ADD COLUMN retries INTEGER NOT NULL DEFAULT 0;
     DROP INDEX runs_queued;
     CREATE INDEX runs_queued ON runs (account_id, queued_at) WHERE status = 'queued' AND queue IS NULL;
     CREATE INDEX runs_ordered ON runs (queue) WHERE queue IS NOT NULL AND finished_at IS NULL;`,
  ],
};
