-- `retry_of` is the id of a call's first try, on each later one.
ALTER TABLE operations ADD COLUMN retry_of TEXT;
ALTER TABLE operations ADD COLUMN unseen_key TEXT;
ALTER TABLE operations ADD COLUMN origin TEXT;
ALTER TABLE operations ADD COLUMN process TEXT;
UPDATE operations SET retry_of = substr(id, 1, 27) WHERE ordinal > 0;
CREATE INDEX operations_retried ON operations (retry_of, ordinal) WHERE retry_of IS NOT NULL;
CREATE INDEX operations_retried_live ON operations (retry_of)
    WHERE retry_of IS NOT NULL AND state <> 'released';

-- These two end with the time from which nobody is waiting for a call's answer.
-- No condition here implies that of another index, so that no planner can use the wrong one.
DROP INDEX operations_open;
CREATE INDEX operations_open ON operations (
    budget, action, (CASE WHEN raised = 1 OR disputed = 1 THEN 0 ELSE coalesce(deadline, 9223372036854775807) END)
) WHERE settled_at IS NULL;
CREATE INDEX operations_open_by_arguments ON operations (
    (budget || ''), action, args_digest, (CASE WHEN raised = 1 OR disputed = 1 THEN 0 ELSE coalesce(deadline, 9223372036854775807) END)
) WHERE state || '' = 'unknown' AND "key" IS NULL;

-- A call that ends normally never enters this one.
CREATE INDEX operations_stalled ON operations (unit, held)
    WHERE held > 0 AND (raised = 1 OR disputed = 1 OR dispatched_at IS NULL);

-- The identities under which a key has been used, by that of its plain spelling.
CREATE TABLE spellings (
    plain TEXT PRIMARY KEY,
    identities TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The parameters that every call of an action with no key has had.
CREATE TABLE parameters (
    root TEXT NOT NULL,
    action TEXT NOT NULL,
    names TEXT NOT NULL,
    PRIMARY KEY (root, action)
) STRICT, WITHOUT ROWID;
