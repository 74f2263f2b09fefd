-- Format 1's code passes on a message that has the word "retired", as `unavailable`.
CREATE TRIGGER format_1_is_retired BEFORE INSERT ON journal WHEN NEW.format < 2
BEGIN SELECT RAISE(ABORT,
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process'
); END;

-- Taking a lookup is not journalled. Format 1's reconciler would take it from one that can record
-- the answer, and might cancel a payment that is pending. Newer connections define this function.
CREATE TRIGGER format_1_takes_no_lookups BEFORE UPDATE OF due_at ON operations
WHEN NEW.state = OLD.state
    AND NOT EXISTS (SELECT 1 FROM pragma_function_list WHERE name = 'earmark_format_2')
BEGIN SELECT RAISE(ABORT,
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process'
); END;

-- A claim that is asked for again with its token writes nothing, unless its recheck fails. So the
-- quotes of calls in flight lapse. Their money stays held, and they are settled as usual.
UPDATE quotes SET lapsed = 1 WHERE id IN (
    SELECT quote_id FROM operations WHERE settled_at IS NULL AND state = 'unknown' AND raised = 0
);
