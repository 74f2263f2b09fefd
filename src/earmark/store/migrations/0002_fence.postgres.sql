-- Format 1's code reports this class of error as `unavailable`, with the message.
CREATE FUNCTION refuse_format_1() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE object_not_in_prerequisite_state USING MESSAGE =
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process';
END $$;

CREATE TRIGGER format_1_is_retired BEFORE INSERT ON journal
FOR EACH ROW WHEN (NEW.format < 2) EXECUTE FUNCTION refuse_format_1();
