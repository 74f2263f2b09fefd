CREATE INDEX operations_by_idempotency_key ON operations (idempotency_key);

-- The index of labels' values and keys' fields. See spending/terms.py.
CREATE TABLE terms (
    term INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    record TEXT NOT NULL,
    part TEXT NOT NULL,
    PRIMARY KEY (term, name, kind, at, record, part)
) STRICT, WITHOUT ROWID;

-- What the journal's entry about the last refusal has as its subject.
ALTER TABLE refusals ADD COLUMN subject TEXT;

-- When money was paid and returned. See spending/bookings.py.
-- The second condition keeps the index from queries that name only the state.
CREATE INDEX operations_paid ON operations (settled_at)
    WHERE state = 'succeeded' AND settled_at IS NOT NULL;
CREATE INDEX operations_observed ON operations (settled_at) WHERE observed <> '[]';
CREATE TABLE bookings (
    operation_id TEXT NOT NULL REFERENCES operations,
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (operation_id, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX bookings_by_time ON bookings (at);
