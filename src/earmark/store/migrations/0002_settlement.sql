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

-- Format 1 journalled every lookup, and whose word settled an operation.
ALTER TABLE operations ADD COLUMN looked_up_at INTEGER;
ALTER TABLE operations ADD COLUMN lookup_endings TEXT;
UPDATE operations SET looked_up_at = (
    SELECT max(at) FROM journal WHERE subject = operations.id AND kind = 'operation.looked_up'
) WHERE settled_at IS NULL AND lookups > 0;

-- One that its receiver has spoken of since then is not on a person's word alone.
UPDATE operations SET by_person = 1 WHERE id IN (
    SELECT subject FROM journal said
    WHERE kind IN ('operation.succeeded', 'operation.released') AND facts LIKE '%"by":"person"%'
    AND NOT EXISTS (
        SELECT 1 FROM journal later
        WHERE later.subject = said.subject AND later.seq > said.seq
        AND later.kind IN (
            'operation.succeeded', 'operation.released', 'operation.noted', 'operation.contradicted'
        ) AND later.facts NOT LIKE '%"by":"person"%'
    )
);
