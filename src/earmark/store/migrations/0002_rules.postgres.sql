-- `budget` now names a meter, which may be a rule's or a grant's.
ALTER TABLE counters DROP CONSTRAINT counters_budget_fkey;
