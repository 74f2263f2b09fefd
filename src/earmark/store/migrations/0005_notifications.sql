CREATE TABLE notifications (
    name TEXT PRIMARY KEY,
    "on" TEXT NOT NULL,
    kind TEXT NOT NULL,
    url TEXT,
    url_env TEXT,
    secret_env TEXT,
    budget TEXT,
    percent INTEGER NOT NULL,
    unknown_after INTEGER NOT NULL,
    console_url TEXT
) STRICT, WITHOUT ROWID;

-- A row stays once it is sent, so that the same news is never posted twice.
CREATE TABLE outbox (
    notification TEXT NOT NULL,
    news TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    facts TEXT,
    tries INTEGER NOT NULL,
    due_at INTEGER,
    PRIMARY KEY (notification, news)
) STRICT, WITHOUT ROWID;
CREATE INDEX outbox_due ON outbox (notification, due_at) WHERE due_at IS NOT NULL;
