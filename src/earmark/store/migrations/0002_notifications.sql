ALTER TABLE notifications ADD COLUMN overdue_after INTEGER NOT NULL DEFAULT 3600000000;
CREATE INDEX notifications_by_budget ON notifications ((coalesce(budget, '')));
CREATE INDEX notifications_by_delay ON notifications (unknown_after);

-- A notice waits for its `due_at`, and then, with no `due_at`, in the queue of its `destination`.
ALTER TABLE outbox ADD COLUMN destination TEXT;
DROP INDEX outbox_due;
CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_queued ON outbox (destination, created_at, news)
    WHERE destination IS NOT NULL AND due_at IS NULL;
CREATE INDEX outbox_unsent ON outbox (created_at) WHERE facts IS NOT NULL;

CREATE TABLE destinations (
    id TEXT PRIMARY KEY,
    undelivered INTEGER NOT NULL,
    due_at INTEGER,
    not_before INTEGER NOT NULL,
    rested_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX destinations_due ON destinations (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX destinations_behind ON destinations (undelivered) WHERE undelivered > 0;

-- How far the notifier has got in its look through the unknown operations, oldest first.
CREATE TABLE unknown_scans (
    name TEXT PRIMARY KEY,
    dispatched_at INTEGER NOT NULL,
    operation_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;
