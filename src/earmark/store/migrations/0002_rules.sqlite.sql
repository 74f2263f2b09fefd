-- `budget` now names a meter, which may be a rule's or a grant's. SQLite cannot drop a reference.
CREATE TABLE new_counters (
    budget TEXT NOT NULL,
    ends INTEGER NOT NULL,
    unit TEXT NOT NULL,
    span TEXT NOT NULL,
    held INTEGER NOT NULL CHECK (held >= 0),
    committed INTEGER NOT NULL CHECK (committed >= 0),
    released INTEGER NOT NULL CHECK (released >= 0),
    PRIMARY KEY (budget, ends, unit, span)
) STRICT, WITHOUT ROWID;
INSERT INTO new_counters SELECT * FROM counters;
DROP TABLE counters;
ALTER TABLE new_counters RENAME TO counters;
