-- Format 1's code reports this class of error as `unavailable`, with the message.
CREATE FUNCTION refuse_format_1() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE object_not_in_prerequisite_state USING MESSAGE =
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process';
END $$;

-- Newer connections have this setting. With it, `earmark copy` can bring in a ledger's old entries.
CREATE TRIGGER format_1_is_retired BEFORE INSERT ON journal FOR EACH ROW
WHEN (NEW.format < 2 AND current_setting('earmark.format_2', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION refuse_format_1();

-- Taking a lookup is not journalled. Format 1's reconciler would take it from one that can record
-- the answer, and might cancel a payment that is pending.
CREATE TRIGGER format_1_takes_no_lookups BEFORE UPDATE OF due_at ON operations FOR EACH ROW
WHEN (NEW.state = OLD.state AND current_setting('earmark.format_2', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION refuse_format_1();

-- This write is the only one that format 1 makes when a claim is asked for again with its token.
CREATE TRIGGER format_1_repeats_no_claims BEFORE UPDATE OF format ON earmark FOR EACH ROW
WHEN (NEW.format = OLD.format AND current_setting('earmark.format_2', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION refuse_format_1();
