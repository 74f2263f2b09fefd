-- Times are microseconds since 1970, amounts are millionths of `unit`, and lists are JSON text.
-- States are checked with CASE, since SQLite builds a table for a long IN at every write.

-- `retired` says why it may no longer be used. `copy_id` pairs it with the one copy that took over.
CREATE TABLE earmark (
    id TEXT NOT NULL,
    format INTEGER NOT NULL,
    retired TEXT,
    copy_id TEXT
) STRICT;
INSERT INTO earmark VALUES ('', 0, NULL, NULL);

CREATE TABLE journal (
    chain TEXT NOT NULL,
    seq INTEGER NOT NULL CHECK (seq > 0),
    at INTEGER NOT NULL,
    command BLOB NOT NULL,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    facts TEXT NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (chain, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX journal_by_subject ON journal (subject, at);

CREATE TABLE heads (
    chain TEXT PRIMARY KEY,
    seq INTEGER NOT NULL,
    hash BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE budgets (
    path TEXT PRIMARY KEY,
    limits TEXT NOT NULL,
    spenders TEXT NOT NULL,
    approvers TEXT NOT NULL,
    reconcilers TEXT NOT NULL,
    approve_above TEXT NOT NULL,
    quorum INTEGER NOT NULL CHECK (quorum > 0),
    timezone TEXT NOT NULL,
    frozen TEXT,
    owner TEXT,
    job_id TEXT,
    declared INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX budgets_declared ON budgets (path) WHERE declared = 1;

CREATE TABLE counters (
    budget TEXT NOT NULL REFERENCES budgets,
    ends INTEGER NOT NULL,
    unit TEXT NOT NULL,
    span TEXT NOT NULL,
    held INTEGER NOT NULL CHECK (held >= 0),
    committed INTEGER NOT NULL CHECK (committed >= 0),
    released INTEGER NOT NULL CHECK (released >= 0),
    PRIMARY KEY (budget, ends, unit, span)
) STRICT, WITHOUT ROWID;

CREATE TABLE rates (
    unit TEXT PRIMARY KEY,
    rates TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE resources (
    id TEXT PRIMARY KEY,
    version TEXT,
    allowed INTEGER NOT NULL,
    actors TEXT,
    barred INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE replaced_versions (
    resource TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (resource, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE quotes (
    id TEXT PRIMARY KEY,
    budget TEXT NOT NULL,
    proposer TEXT NOT NULL,
    action TEXT NOT NULL,
    args TEXT,
    args_digest BLOB NOT NULL,
    resource TEXT,
    version TEXT,
    amount INTEGER NOT NULL CHECK (amount >= 0),
    rates TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    digest BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    job_id TEXT,
    escalated INTEGER NOT NULL,
    lapsed INTEGER NOT NULL,
    unit TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    quote_id TEXT NOT NULL REFERENCES quotes,
    budget TEXT NOT NULL,
    state TEXT NOT NULL,
    votes TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    operation_id TEXT,
    reason TEXT,
    ordinal INTEGER NOT NULL,
    UNIQUE (quote_id, ordinal),
    CHECK (CASE state
        WHEN 'used' THEN operation_id IS NOT NULL
        WHEN 'pending' THEN TRUE WHEN 'granted' THEN TRUE
        WHEN 'rejected' THEN TRUE WHEN 'revoked' THEN TRUE
        ELSE FALSE END)
) STRICT, WITHOUT ROWID;
CREATE INDEX approvals_pending ON approvals (expires_at) WHERE state = 'pending';
CREATE INDEX approvals_unused ON approvals (budget, expires_at) WHERE state <> 'used';

CREATE TABLE requests (
    identity TEXT PRIMARY KEY,
    quote_ids TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE operations (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    budget TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    amount INTEGER NOT NULL,
    held INTEGER NOT NULL,
    committed INTEGER NOT NULL,
    credited INTEGER NOT NULL,
    quote_id TEXT NOT NULL REFERENCES quotes,
    approval_id TEXT NOT NULL UNIQUE REFERENCES approvals,
    idempotency_key BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    job_id TEXT,
    dispatched_at INTEGER,
    deadline INTEGER,
    settled_at INTEGER,
    result TEXT,
    result_gone INTEGER NOT NULL,
    code TEXT,
    reason TEXT,
    disputed INTEGER NOT NULL,
    contradicted INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    lookups INTEGER NOT NULL,
    raised INTEGER NOT NULL,
    due_at INTEGER,
    rates TEXT,
    args_digest BLOB NOT NULL,
    claim BLOB,
    ordinal INTEGER NOT NULL,
    unit TEXT NOT NULL,
    CHECK (amount >= 0 AND credited BETWEEN 0 AND committed AND CASE state
        WHEN 'reserved' THEN committed = 0 AND held >= amount
        WHEN 'unknown' THEN committed = 0 AND held >= amount
            AND dispatched_at IS NOT NULL AND claim IS NOT NULL
        WHEN 'succeeded' THEN held = 0 AND dispatched_at IS NOT NULL AND claim IS NOT NULL
        WHEN 'released' THEN committed = 0 AND held = 0
        ELSE FALSE END)
) STRICT;
CREATE INDEX operations_by_time ON operations (created_at);
CREATE INDEX operations_by_budget ON operations (budget, created_at);
CREATE INDEX operations_open ON operations (budget) WHERE settled_at IS NULL;
CREATE INDEX operations_due ON operations (action, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX operations_reserved ON operations (due_at) WHERE state = 'reserved';
CREATE INDEX operations_released ON operations (created_at) WHERE state = 'released';
CREATE INDEX operations_contradicted ON operations (budget) WHERE contradicted = 1;

CREATE TABLE credits (
    operation_id TEXT NOT NULL REFERENCES operations,
    key TEXT NOT NULL,
    amount INTEGER NOT NULL CHECK (amount >= 0),
    created_at INTEGER NOT NULL,
    unit TEXT NOT NULL,
    PRIMARY KEY (operation_id, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE workflows (
    name TEXT PRIMARY KEY,
    actor TEXT NOT NULL,
    budget TEXT NOT NULL REFERENCES budgets,
    "limit" TEXT,
    sources TEXT NOT NULL,
    versions TEXT NOT NULL,
    overlap TEXT NOT NULL,
    lease INTEGER NOT NULL,
    max_attempts INTEGER NOT NULL CHECK (max_attempts > 0),
    max_wait INTEGER NOT NULL,
    recheck TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    publishers TEXT NOT NULL,
    authoritative INTEGER NOT NULL,
    kind TEXT,
    secret_env TEXT NOT NULL,
    routes TEXT NOT NULL,
    servers TEXT NOT NULL,
    topics TEXT NOT NULL,
    stream TEXT,
    subject TEXT,
    consumer_group TEXT,
    options TEXT NOT NULL,
    credentials_env TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE positions (
    source TEXT NOT NULL,
    part TEXT NOT NULL,
    position TEXT NOT NULL,
    PRIMARY KEY (source, part)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    variant TEXT NOT NULL,
    workflow TEXT NOT NULL,
    workflow_version INTEGER NOT NULL,
    resource TEXT,
    version TEXT,
    expires_at INTEGER,
    data TEXT,
    digest BLOB NOT NULL,
    received_at INTEGER NOT NULL,
    budget TEXT,
    outcome TEXT NOT NULL,
    original TEXT NOT NULL,
    reason TEXT,
    job_id TEXT,
    pruned INTEGER NOT NULL,
    PRIMARY KEY (id, source, variant)
) STRICT;
CREATE INDEX events_by_time ON events (received_at);
CREATE INDEX events_by_budget ON events (budget, received_at);
CREATE INDEX events_by_outcome ON events (outcome, received_at) WHERE outcome <> 'admitted';

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    workflow TEXT NOT NULL,
    workflow_version INTEGER NOT NULL,
    budget TEXT NOT NULL,
    source TEXT NOT NULL,
    event_id TEXT NOT NULL,
    resource TEXT,
    version TEXT,
    expires_at INTEGER,
    created_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL CHECK (attempts >= 0),
    errors TEXT NOT NULL,
    reason TEXT,
    saved TEXT,
    waiting_for TEXT,
    due_at INTEGER,
    finished_at INTEGER,
    lane TEXT,
    turn INTEGER NOT NULL,
    lease BLOB,
    started INTEGER NOT NULL,
    unknown INTEGER NOT NULL CHECK (unknown >= 0),
    verdict TEXT,
    forgiven INTEGER NOT NULL,
    waited_since INTEGER,
    put_off INTEGER NOT NULL,
    CHECK (CASE state
        WHEN 'running' THEN lease IS NOT NULL AND due_at IS NOT NULL
        WHEN 'pending' THEN TRUE WHEN 'waiting' THEN TRUE WHEN 'unknown' THEN TRUE
        WHEN 'succeeded' THEN TRUE WHEN 'failed' THEN TRUE WHEN 'expired' THEN TRUE
        WHEN 'denied' THEN TRUE WHEN 'superseded' THEN TRUE WHEN 'cancelled' THEN TRUE
        ELSE FALSE END),
    CHECK (finished_at IS NULL OR unknown = 0)
) STRICT;
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE INDEX jobs_due ON jobs (workflow, workflow_version, due_at, turn) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_budget ON jobs (budget, created_at);
CREATE INDEX jobs_by_outcome ON jobs (state, created_at) WHERE state <> 'succeeded';
CREATE INDEX jobs_put_off ON jobs (workflow, due_at) WHERE put_off > 0;
-- One speaks of finished_at and the other of state, so that no planner can use the wrong one.
CREATE INDEX jobs_by_version ON jobs (lane, workflow, version, finished_at)
    WHERE lane IS NOT NULL AND (finished_at IS NULL OR started = 1);
CREATE INDEX jobs_in_lane ON jobs (lane, state, workflow, turn)
    WHERE lane IS NOT NULL
    AND state NOT IN ('succeeded', 'failed', 'expired', 'denied', 'superseded', 'cancelled');

CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    cron TEXT NOT NULL,
    workflow TEXT NOT NULL REFERENCES workflows,
    workflow_version INTEGER NOT NULL,
    timezone TEXT NOT NULL,
    catch_up INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    next_at INTEGER,
    missed_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX schedules_due ON schedules (next_at) WHERE next_at IS NOT NULL;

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
