-- `labels` is a JSON object, and "key" a list of text. `erased` stands in for labels once they are erased.
ALTER TABLE quotes ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE quotes ADD COLUMN "key" TEXT;
ALTER TABLE quotes ADD COLUMN erased TEXT;
ALTER TABLE quotes ADD COLUMN "also" TEXT;
ALTER TABLE quotes ADD COLUMN asked TEXT;

ALTER TABLE operations ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE operations ADD COLUMN "key" TEXT;
ALTER TABLE operations ADD COLUMN erased TEXT;
ALTER TABLE operations ADD COLUMN "also" TEXT;
ALTER TABLE operations ADD COLUMN lowered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN observed TEXT NOT NULL DEFAULT '[]';
ALTER TABLE operations ADD COLUMN grants TEXT;
ALTER TABLE operations ADD COLUMN reference TEXT;
CREATE INDEX operations_by_reference ON operations (reference, created_at)
    WHERE reference IS NOT NULL;

-- Repeats of one refused call share a row.
CREATE TABLE refusals (
    id TEXT PRIMARY KEY,
    budget TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    amount INTEGER NOT NULL,
    code TEXT NOT NULL,
    rule TEXT,
    created_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    times INTEGER NOT NULL,
    labels TEXT NOT NULL,
    "key" TEXT,
    erased TEXT,
    "also" TEXT,
    rates TEXT,
    identity TEXT,
    unit TEXT NOT NULL
) STRICT;
CREATE INDEX refusals_by_time ON refusals (created_at);
CREATE INDEX refusals_by_budget ON refusals (budget, created_at);
