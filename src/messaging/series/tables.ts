// One migration of the messaging area. A block copies the readings of a run of one entity's publishes, a row for each
// field. It is only an index: whatever no block covers is read from the messages, and a block goes with any of them.
export const SERIES_TABLES = `
  CREATE TABLE series_blocks (
    last_seq INTEGER PRIMARY KEY,
    after_seq INTEGER NOT NULL,
    entity_no INTEGER NOT NULL,
    min_time INTEGER NOT NULL,
    max_time INTEGER NOT NULL,
    has_all_fields INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX series_blocks_by_entity ON series_blocks (entity_no);

  CREATE TABLE series_columns (
    last_seq INTEGER NOT NULL REFERENCES series_blocks ON DELETE CASCADE,
    field TEXT NOT NULL,
    readings BLOB NOT NULL,
    UNIQUE (last_seq, field)
  ) STRICT;

  CREATE TRIGGER series_follow_messages AFTER DELETE ON messages WHEN old.type = 'publish' BEGIN
    DELETE FROM series_blocks WHERE after_seq < old.seq AND last_seq =
      (SELECT min(last_seq) FROM series_blocks WHERE entity_no = old.source_no AND last_seq >= old.seq);
  END;`;
