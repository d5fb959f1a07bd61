// One migration of the messaging area. An alarm outlives its rule and its entity, so it has no foreign key to them.
export const ALARM_TABLES = `
  ALTER TABLE alerts ADD COLUMN cleared_at INTEGER;

  CREATE TABLE alarm_rules (
    id TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    field TEXT NOT NULL,
    operator TEXT NOT NULL,
    threshold REAL NOT NULL,
    duration_seconds REAL NOT NULL,
    hysteresis REAL NOT NULL,
    entity_no INTEGER REFERENCES entities ON DELETE CASCADE,
    tag TEXT,
    severity TEXT NOT NULL,
    enabled INTEGER NOT NULL,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX alarm_rules_by_account ON alarm_rules (account_id, tag, entity_no);
  CREATE INDEX alarm_rules_by_entity ON alarm_rules (entity_no);

  CREATE TABLE alarm_states (
    entity_no INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
    rule_id TEXT NOT NULL,
    value REAL NOT NULL,
    read_at INTEGER NOT NULL,
    late_since INTEGER,
    breach_since INTEGER,
    due_at INTEGER,
    alarm_id TEXT,
    PRIMARY KEY (entity_no, rule_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX due_alarms ON alarm_states (due_at) WHERE due_at IS NOT NULL;

  CREATE TABLE alarms (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    account_id TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    rule_id TEXT NOT NULL,
    rule_name TEXT NOT NULL,
    entity_id TEXT NOT NULL,
    entity_name TEXT NOT NULL,
    field TEXT NOT NULL,
    severity TEXT NOT NULL,
    message TEXT NOT NULL,
    value REAL NOT NULL,
    alert_id TEXT NOT NULL,
    raised_at INTEGER NOT NULL,
    cleared_at INTEGER,
    reason TEXT
  ) STRICT;
  CREATE INDEX alarms_by_account ON alarms (account_id, cleared_at IS NULL);
  CREATE INDEX alarms_by_entity ON alarms (entity_id, cleared_at IS NULL);`;
