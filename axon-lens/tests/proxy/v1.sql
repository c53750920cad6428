-- A dump of a data file in format 1. Its secret is of no use to anyone.
PRAGMA application_id = 1096305742;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    call INTEGER NOT NULL,
    searchable TEXT NOT NULL,
    json TEXT NOT NULL,
    raw_text TEXT NOT NULL,
    UNIQUE (session, call)
) STRICT;
INSERT INTO "batches" VALUES(1,'sample',1,'it fails because the disk is full
the disk is full
i''ll clear the cache

','{"call":1,"beliefs":[{"id":"628f13c1-0ff7-45cc-a097-aa855e7e5599","sessionId":"sample","type":"causal","belief":"It fails because the disk is full","evidence":"the disk is full","confidence":0.7,"line":1,"timestamp":1799067245444,"rawText":""},{"id":"72143cd2-1d63-47d9-a859-a3cb424c90aa","sessionId":"sample","type":"intention","belief":"I''ll clear the cache","confidence":0.8,"line":1,"actionTaken":"clear","timestamp":1799067245444,"rawText":""}],"rawText":"","timestamp":1799067245444,"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120},"modelName":"m","provider":"openai","messageCount":1,"inboundMessageCount":1,"redactions":0,"actions":[{"id":"clear","name":"clear","provider":"openai","source":"tool_calls","argumentFingerprint":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","argumentFingerprintSource":"canonical","argumentBytes":2,"sourceClass":"tool_observed","beliefId":"72143cd2-1d63-47d9-a859-a3cb424c90aa"}]}','It fails because the disk is full. I''ll clear the cache.');
CREATE TABLE owners (
    session TEXT NOT NULL,
    vendor TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    PRIMARY KEY (session, vendor)
) STRICT, WITHOUT ROWID;
INSERT INTO "owners" VALUES('sample','openai','1a31744baab42bc0074ab30c480788e420e421a63d2740a6553cf695c889e614');
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO "secrets" VALUES('signing','axl-c48777bd-b673-4bcc-a88c-e4bb27cbce15');
CREATE TABLE sessions (id TEXT PRIMARY KEY, latest INTEGER NOT NULL UNIQUE, json TEXT NOT NULL) STRICT;
INSERT INTO "sessions" VALUES('sample',1,'{"id":"sample","createdAt":1799067245444,"updatedAt":1799067245444,"modelName":"m","provider":"openai","sessionName":"sample","messageCount":1,"tokenUsage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120},"evictedCalls":0}');
CREATE TABLE webhook_totals (
    queued INTEGER NOT NULL DEFAULT 0,
    delivered INTEGER NOT NULL DEFAULT 0,
    rejected INTEGER NOT NULL DEFAULT 0,
    dropped INTEGER NOT NULL DEFAULT 0,
    failed_attempts INTEGER NOT NULL DEFAULT 0,
    last_error TEXT
) STRICT;
INSERT INTO "webhook_totals" VALUES(1,0,0,0,0,NULL);
CREATE TABLE webhooks (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
INSERT INTO "webhooks" VALUES(1,'e58a8b42-a319-46f2-af45-949decd89257','sample','{"spec":"axion.belief_batch.v1","sessionId":"sample","timestamp":1799067245444,"callsInSession":1,"beliefs":[{"id":"628f13c1-0ff7-45cc-a097-aa855e7e5599","sessionId":"sample","type":"causal","belief":"It fails because the disk is full","evidence":"the disk is full","confidence":0.7,"line":1,"timestamp":1799067245444},{"id":"72143cd2-1d63-47d9-a859-a3cb424c90aa","sessionId":"sample","type":"intention","belief":"I''ll clear the cache","confidence":0.8,"line":1,"actionTaken":"clear","timestamp":1799067245444}],"actions":[{"id":"clear","name":"clear","provider":"openai","source":"tool_calls","argumentFingerprint":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","argumentFingerprintSource":"canonical","argumentBytes":2,"sourceClass":"tool_observed","beliefId":"72143cd2-1d63-47d9-a859-a3cb424c90aa"}],"redactions":0,"provider":"openai","modelName":"m","usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120},"inboundMessageCount":1}');
CREATE TRIGGER webhook_added AFTER INSERT ON webhooks
BEGIN UPDATE webhook_totals SET queued = queued + 1; END;
CREATE TRIGGER webhook_removed AFTER DELETE ON webhooks
BEGIN UPDATE webhook_totals SET queued = queued - 1; END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('batches',1);
INSERT INTO "sqlite_sequence" VALUES('webhooks',1);
COMMIT;
