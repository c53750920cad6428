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

CREATE TABLE entries (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    scope     INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    key       TEXT NOT NULL,
    standing  INTEGER NOT NULL CHECK (standing IN (0, 1, 2)),
    stored_at INTEGER NOT NULL,
    embedding BLOB NOT NULL,
    text      TEXT NOT NULL,
    value     TEXT NOT NULL,
    UNIQUE (scope, key)
) STRICT;

CREATE INDEX entries_in_order ON entries (scope, id);
