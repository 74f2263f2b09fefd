CREATE TRIGGER quotes_are_fixed BEFORE UPDATE OF
    id, budget, proposer, action, args_digest, resource, version, amount, rates, expires_at,
    digest, created_at, job_id, escalated, unit ON quotes
BEGIN SELECT RAISE(ABORT, 'a quote cannot be changed'); END;

-- Pruning may remove the arguments, which the digest covers through their own digest.
CREATE TRIGGER arguments_are_fixed BEFORE UPDATE OF args ON quotes WHEN NEW.args IS NOT NULL
BEGIN SELECT RAISE(ABORT, 'a quote cannot be changed'); END;

CREATE TRIGGER a_lapse_is_final BEFORE UPDATE OF lapsed ON quotes WHEN NEW.lapsed <> 1
BEGIN SELECT RAISE(ABORT, 'a quote cannot be changed'); END;

CREATE TRIGGER operations_are_kept BEFORE DELETE ON operations
BEGIN SELECT RAISE(ABORT, 'an operation cannot be removed'); END;

CREATE TRIGGER journal_is_fixed BEFORE UPDATE ON journal
BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;

CREATE TRIGGER journal_is_kept BEFORE DELETE ON journal
BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
