CREATE INDEX budgets_frozen ON budgets (path) WHERE frozen IS NOT NULL;
