-- A process of format 1 checks the format only when it connects, and knows nothing of the totals
-- that format 2 keeps. It leaves this column out of its entries, and a trigger then refuses them.
-- Every decision is journalled in its own transaction, so the decision is rolled back too.
ALTER TABLE journal ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
