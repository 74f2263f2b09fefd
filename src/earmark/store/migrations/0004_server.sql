CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    actor TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER,
    note TEXT,
    sha256 BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- Answers kept for a few minutes, for callers that never received them. Not part of the record.
CREATE TABLE replies (
    key BLOB PRIMARY KEY,
    content BLOB NOT NULL,
    at INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX replies_by_time ON replies (at);
