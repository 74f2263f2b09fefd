-- A workflow with `budgets` needs no default. SQLite drops NOT NULL only with its column.
ALTER TABLE workflows ADD COLUMN optional_budget TEXT REFERENCES budgets;
UPDATE workflows SET optional_budget = budget;
ALTER TABLE workflows DROP COLUMN budget;
ALTER TABLE workflows RENAME COLUMN optional_budget TO budget;
