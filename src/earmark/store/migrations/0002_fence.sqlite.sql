-- Format 1's code passes on a message that has the word "retired", as `unavailable`.
CREATE TRIGGER format_1_is_retired BEFORE INSERT ON journal WHEN NEW.format < 2
BEGIN SELECT RAISE(ABORT,
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process'
); END;
