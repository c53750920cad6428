CREATE TABLE scopes (
    -- AUTOINCREMENT never gives an id twice, which the readers' indexes rely on.
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session    TEXT NOT NULL,
    memory     TEXT NOT NULL,
    model      TEXT,
    dimensions INTEGER NOT NULL,
    removals   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (session, memory)
) STRICT;

-- All that a search needs, and no more, since the first in a process reads a scope whole.
CREATE TABLE entries (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    scope     INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    key       TEXT NOT NULL,
    standing  INTEGER NOT NULL CHECK (standing IN (0, 1, 2)),
    stored_at INTEGER NOT NULL,
    embedding BLOB NOT NULL,
    terms     BLOB NOT NULL,
    UNIQUE (scope, key)
) STRICT;

CREATE INDEX entries_in_order ON entries (scope, id);

CREATE TABLE contents (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    value TEXT NOT NULL
) STRICT;
