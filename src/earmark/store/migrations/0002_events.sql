ALTER TABLE events ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE events ADD COLUMN spend_from TEXT;

ALTER TABLE jobs ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE jobs ADD COLUMN for_tenant INTEGER NOT NULL DEFAULT 0;

ALTER TABLE workflows ADD COLUMN budgets TEXT NOT NULL DEFAULT '[]';
-- A workflow with `budgets` needs no default. SQLite drops a NOT NULL only with its column.
ALTER TABLE workflows ADD COLUMN optional_budget TEXT REFERENCES budgets;
UPDATE workflows SET optional_budget = budget;
ALTER TABLE workflows DROP COLUMN budget;
ALTER TABLE workflows RENAME COLUMN optional_budget TO budget;
