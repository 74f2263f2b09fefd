CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION '%', TG_ARGV[0]; END $$;

CREATE TRIGGER quotes_are_fixed BEFORE UPDATE OF
    id, budget, proposer, action, args_digest, resource, version, amount, rates, expires_at,
    digest, created_at, job_id, escalated, unit ON quotes
FOR EACH ROW EXECUTE FUNCTION refuse('a quote cannot be changed');

-- Pruning may remove the arguments, which the digest covers through their own digest.
CREATE TRIGGER arguments_are_fixed BEFORE UPDATE OF args ON quotes
FOR EACH ROW WHEN (NEW.args IS NOT NULL) EXECUTE FUNCTION refuse('a quote cannot be changed');

CREATE TRIGGER a_lapse_is_final BEFORE UPDATE OF lapsed ON quotes
FOR EACH ROW WHEN (NEW.lapsed <> 1) EXECUTE FUNCTION refuse('a quote cannot be changed');

CREATE TRIGGER operations_are_kept BEFORE DELETE OR TRUNCATE ON operations
EXECUTE FUNCTION refuse('an operation cannot be removed');

CREATE TRIGGER journal_is_fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON journal
EXECUTE FUNCTION refuse('the journal is append-only');
