-- A token with a task is a run token: it works only at the gateways, and spends only in that task.
ALTER TABLE tokens ADD COLUMN task TEXT;
ALTER TABLE tokens ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
