-- `budget` now names a meter, which may be a rule's or a grant's.
ALTER TABLE counters DROP CONSTRAINT counters_budget_fkey;

-- The inbox reads these in order. SQLite's index has the id already.
DROP INDEX approvals_pending;
CREATE INDEX approvals_pending ON approvals (expires_at, id) WHERE state = 'pending';
