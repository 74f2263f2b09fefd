ALTER TABLE jobs ADD COLUMN put_off INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_put_off ON jobs (workflow, due_at) WHERE put_off > 0;
-- One speaks of finished_at and the other of state, so that no planner can use the wrong one.
DROP INDEX jobs_by_version;
CREATE INDEX jobs_by_version ON jobs (lane, workflow, version, finished_at)
    WHERE lane IS NOT NULL AND (finished_at IS NULL OR started = 1);
DROP INDEX jobs_in_lane;
CREATE INDEX jobs_in_lane ON jobs (lane, state, workflow, turn)
    WHERE lane IS NOT NULL
    AND state NOT IN ('succeeded', 'failed', 'expired', 'denied', 'superseded', 'cancelled');

CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    cron TEXT NOT NULL,
    workflow TEXT NOT NULL REFERENCES workflows,
    workflow_version INTEGER NOT NULL,
    timezone TEXT NOT NULL,
    catch_up INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    next_at INTEGER,
    missed_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX schedules_due ON schedules (next_at) WHERE next_at IS NOT NULL;
