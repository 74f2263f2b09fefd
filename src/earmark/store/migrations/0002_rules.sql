-- A budget's rules are in its row, so that a call reads them at no further cost.
ALTER TABLE budgets ADD COLUMN rules TEXT NOT NULL DEFAULT '[]';
ALTER TABLE budgets ADD COLUMN meter TEXT;
ALTER TABLE budgets ADD COLUMN recount TEXT;
ALTER TABLE budgets ADD COLUMN dropped TEXT;
ALTER TABLE budgets ADD COLUMN granted_until INTEGER;

-- Format 1 did not keep why a quote was escalated. It may have been a rejection.
ALTER TABLE quotes ADD COLUMN rejected TEXT;
UPDATE quotes SET rejected = '' WHERE escalated = 1;

CREATE TABLE rejections (
    subject TEXT NOT NULL,
    quote_id TEXT NOT NULL,
    amount INTEGER NOT NULL,
    "by" TEXT NOT NULL,
    reason TEXT NOT NULL,
    at INTEGER NOT NULL,
    until INTEGER NOT NULL,
    unit TEXT NOT NULL,
    PRIMARY KEY (subject, quote_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    budget TEXT NOT NULL REFERENCES budgets,
    "by" TEXT NOT NULL,
    "limit" INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    actions TEXT NOT NULL,
    "where" TEXT NOT NULL,
    note TEXT,
    revoked_at INTEGER,
    unit TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX grants_by_budget ON grants (budget, expires_at);

-- Which rules have asked about each pending approval, for the inbox of a person whom a rule names.
CREATE TABLE asks (
    approval_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    budget TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (approval_id, rule)
) STRICT, WITHOUT ROWID;
CREATE INDEX asks_by_time ON asks (rule, expires_at, approval_id);
CREATE INDEX asks_by_budget ON asks (rule, budget);
CREATE INDEX approvals_pending_by_budget ON approvals (budget) WHERE state = 'pending';
