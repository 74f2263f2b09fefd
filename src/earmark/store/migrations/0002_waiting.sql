-- The first column is `_STAGE` in spending/waiting.py.
CREATE INDEX operations_unknown_by_age ON operations (
    (CASE WHEN pending = 1 THEN 2 WHEN lookups = 0 OR disputed = 1 THEN 0 ELSE 1 END), dispatched_at, id
) WHERE state = 'unknown';
CREATE INDEX operations_pending ON operations (pending_until, id) WHERE pending = 1;
