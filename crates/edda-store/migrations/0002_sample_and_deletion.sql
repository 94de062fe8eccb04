-- A random sample for each target. Every row of the target draws a lot from 0 to 1, once, and is
-- in the sample if its lot is at most `chance`. So later rows join at the same rate, a larger
-- sample holds the smaller, and the rows up to any lot are a random sample themselves.
CREATE TABLE samples (
  target_id INTEGER PRIMARY KEY REFERENCES targets,
  chance REAL NOT NULL
) STRICT;

-- `label` was given blind. It corrects totals, and is never shown as a row's stance nor learned from.
CREATE TABLE lots (
  row_id INTEGER PRIMARY KEY REFERENCES rows,
  lot REAL NOT NULL,
  label INTEGER CHECK (label BETWEEN 0 AND 3)
) STRICT;
CREATE INDEX lots_in_order ON lots (lot);

CREATE VIEW drawn AS
  SELECT row_id, samples.target_id, text_id, lot, chance, label, predicted FROM samples
  CROSS JOIN lots ON lot <= chance CROSS JOIN rows ON rows.id = row_id AND rows.target_id = samples.target_id
  WHERE NOT hidden;

-- A deleted record keeps only its key, so that the next cumulative export does not bring it back.
ALTER TABLE records ADD COLUMN deleted INTEGER NOT NULL DEFAULT FALSE;
CREATE INDEX deleted_records ON records (id) WHERE deleted;
-- The keys of deleted texts, so that a command on the file that still has them does not store them again.
CREATE TABLE forgotten (key BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
ALTER TABLE classifiers ADD COLUMN needs_retraining INTEGER NOT NULL DEFAULT FALSE;

UPDATE generated SET value = json_insert(value, '$.styledOn', json('[]'));
