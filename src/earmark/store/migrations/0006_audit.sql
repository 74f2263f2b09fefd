-- `why` reads the first and the last entries of a subject, however many lie between.
DROP INDEX journal_by_subject;
CREATE INDEX journal_by_subject ON journal (subject, at);

-- A task's requests that never became operations. A call that needs no people adds nothing here.
CREATE INDEX approvals_unused ON approvals (budget, expires_at) WHERE state <> 'used';

-- Pairs a retired ledger with the one destination that may take its place.
ALTER TABLE earmark ADD COLUMN copy_id TEXT;
