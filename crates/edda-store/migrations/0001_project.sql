-- "EDDA" in ASCII. Stances are 0 favor, 1 against, 2 neutral; a label may also be 3, unrelated.
PRAGMA application_id = 1162101825;

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- What the analyst brought.

CREATE TABLE files (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  added_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

CREATE TABLE columns (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  holds_text INTEGER NOT NULL,
  is_group INTEGER NOT NULL,
  question TEXT NOT NULL,
  UNIQUE (name, holds_text)
) STRICT;

-- A row of a file. `cells` is a JSONB object by column id, without the texts. `key` recognises
-- the record when it comes again in a later file.
CREATE TABLE records (
  id INTEGER PRIMARY KEY,
  file_id INTEGER NOT NULL REFERENCES files,
  key BLOB NOT NULL,
  date TEXT,
  weight REAL,
  cells BLOB NOT NULL
) STRICT;

-- Each distinct text with its context, once, whether an analyst brought it or Edda generated it.
CREATE TABLE texts (
  id INTEGER PRIMARY KEY,
  key BLOB NOT NULL UNIQUE,
  context TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;

CREATE VIRTUAL TABLE search USING fts5 (text, content = texts, content_rowid = id, tokenize = 'unicode61 remove_diacritics 2');
CREATE TRIGGER index_text AFTER INSERT ON texts BEGIN
  INSERT INTO search (rowid, text) VALUES (new.id, new.text);
END;

-- A record's text in one text column.
CREATE TABLE answers (
  record_id INTEGER NOT NULL REFERENCES records,
  column_id INTEGER NOT NULL REFERENCES columns,
  text_id INTEGER NOT NULL REFERENCES texts,
  PRIMARY KEY (record_id, column_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE targets (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

-- The targets that every text of a column is judged on.
CREATE TABLE asks (
  column_id INTEGER NOT NULL REFERENCES columns,
  target_id INTEGER NOT NULL REFERENCES targets,
  PRIMARY KEY (column_id, target_id)
) STRICT;

-- An answer and a target: a line of the results table. The file's label, the analyst's and the
-- model's stance are separate facts. `date` and everything from `judged` on are copies, kept here
-- so that filtering needs no join.
CREATE TABLE rows (
  id INTEGER PRIMARY KEY,
  record_id INTEGER NOT NULL REFERENCES records,
  column_id INTEGER NOT NULL REFERENCES columns,
  target_id INTEGER NOT NULL REFERENCES targets,
  text_id INTEGER NOT NULL REFERENCES texts,
  -- The file itself paired this text with this target.
  from_file INTEGER NOT NULL DEFAULT FALSE,
  -- Its target was taken off the list. Its labels wait here in case the target comes back.
  hidden INTEGER NOT NULL DEFAULT FALSE,
  given INTEGER CHECK (given BETWEEN 0 AND 3),
  corrected INTEGER CHECK (corrected BETWEEN 0 AND 3),
  date TEXT,
  judged INTEGER NOT NULL DEFAULT FALSE,
  predicted INTEGER,
  confidence REAL,
  noted INTEGER NOT NULL DEFAULT FALSE,
  UNIQUE (record_id, column_id, target_id)
) STRICT;
CREATE INDEX rows_by_pair ON rows (text_id, target_id);
CREATE INDEX rows_by_confidence ON rows (confidence) WHERE NOT hidden;
-- Lets shares be counted without sorting, under any filter. The expression is the stance that a row shows.
CREATE INDEX rows_by_stance ON rows (
  target_id, min(coalesce(corrected, given, predicted), 2), date,
  record_id, column_id, text_id, given, corrected, predicted, judged, noted, hidden
) WHERE NOT hidden;

-- What models made.

-- `origin` is JSON: the kind of result, and the model hashes, prompt hashes, seed and settings behind it.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  origin TEXT NOT NULL UNIQUE,
  started_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT;

-- A verdict, a blind rationale or an explanation, as JSON. A verdict also fills the columns before it.
CREATE TABLE results (
  run_id INTEGER NOT NULL REFERENCES runs,
  text_id INTEGER NOT NULL REFERENCES texts,
  target_id INTEGER NOT NULL REFERENCES targets,
  stance INTEGER,
  confidence REAL,
  noted INTEGER NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (run_id, text_id, target_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE generated (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  rejected INTEGER NOT NULL DEFAULT FALSE,
  value TEXT NOT NULL
) STRICT;

CREATE TABLE classifiers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  hash TEXT NOT NULL,
  details TEXT NOT NULL,
  added_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  weights BLOB NOT NULL
) STRICT;

-- The texts whose labels a classifier has seen, and which therefore cannot test it.
CREATE TABLE learned (
  classifier_id INTEGER NOT NULL REFERENCES classifiers,
  text_id INTEGER NOT NULL REFERENCES texts,
  PRIMARY KEY (classifier_id, text_id)
) STRICT, WITHOUT ROWID;
