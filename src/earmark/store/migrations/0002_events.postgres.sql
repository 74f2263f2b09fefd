-- A workflow with `budgets` needs no default.
ALTER TABLE workflows ALTER COLUMN budget DROP NOT NULL;
