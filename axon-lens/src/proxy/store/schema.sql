CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- `latest` is the number of the session's newest batch.
CREATE TABLE sessions (id TEXT PRIMARY KEY, latest INTEGER NOT NULL UNIQUE, json TEXT NOT NULL) STRICT;

CREATE TABLE owners (
    session TEXT NOT NULL,
    vendor TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    PRIMARY KEY (session, vendor)
) STRICT, WITHOUT ROWID;

-- `searchable` holds the beliefs and their evidence in lower case.
CREATE TABLE batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    call INTEGER NOT NULL,
    searchable TEXT NOT NULL,
    json TEXT NOT NULL,
    raw_text TEXT NOT NULL,
    UNIQUE (session, call)
) STRICT;

CREATE TABLE webhooks (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE webhook_totals (
    queued INTEGER NOT NULL DEFAULT 0,
    delivered INTEGER NOT NULL DEFAULT 0,
    rejected INTEGER NOT NULL DEFAULT 0,
    dropped INTEGER NOT NULL DEFAULT 0,
    failed_attempts INTEGER NOT NULL DEFAULT 0,
    last_error TEXT
) STRICT;
INSERT INTO webhook_totals DEFAULT VALUES;

CREATE TRIGGER webhook_added AFTER INSERT ON webhooks
BEGIN UPDATE webhook_totals SET queued = queued + 1; END;
CREATE TRIGGER webhook_removed AFTER DELETE ON webhooks
BEGIN UPDATE webhook_totals SET queued = queued - 1; END;
