ALTER TABLE operations ADD COLUMN pending INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN pending_until INTEGER;
ALTER TABLE operations ADD COLUMN reversed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN outside INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN by_person INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN was_committed INTEGER;
ALTER TABLE operations ADD COLUMN was_credited INTEGER;

-- `callback_tries` is NULL unless the action has a `settled` function.
ALTER TABLE operations ADD COLUMN callback_tries INTEGER;
ALTER TABLE operations ADD COLUMN callback_at INTEGER;
CREATE INDEX operations_callbacks_due ON operations (action, callback_at)
    WHERE callback_at IS NOT NULL;

-- Payments made outside the gate whose failure was heard of before their success.
CREATE TABLE early_failures (
    root TEXT NOT NULL,
    reference TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (root, reference)
) STRICT, WITHOUT ROWID;
