-- One row for the jobs that a workflow's version has in one budget, kept by triggers.
-- admission/queues.py explains it.
CREATE TABLE job_queues (
    budget TEXT NOT NULL,
    workflow TEXT NOT NULL,
    workflow_version INTEGER NOT NULL,
    due_at INTEGER,
    place INTEGER NOT NULL,
    freezes INTEGER NOT NULL,
    PRIMARY KEY (budget, workflow, workflow_version)
) STRICT, WITHOUT ROWID;
CREATE INDEX job_queues_due ON job_queues (workflow, due_at)
    WHERE due_at IS NOT NULL AND freezes = 0;
CREATE INDEX job_queues_in_turn ON job_queues (workflow, place)
    WHERE due_at IS NOT NULL AND freezes = 0;

DROP INDEX jobs_due;
-- The expression keeps a query for one budget's due jobs off jobs_by_budget, which has all its history.
CREATE INDEX jobs_queued ON jobs ((budget || ''), workflow, workflow_version, due_at, turn)
    WHERE due_at IS NOT NULL;

INSERT INTO job_queues
SELECT budget, workflow, workflow_version, min(due_at), 0, (
    SELECT count(*) FROM budgets WHERE frozen IS NOT NULL
    AND path || '/' = substr(budget || '/', 1, length(path) + 1))
FROM jobs WHERE due_at IS NOT NULL GROUP BY budget, workflow, workflow_version;

-- admission/overlap.py has the queries that use these two, and says why they join '' to the state.
DROP INDEX jobs_in_lane;
CREATE INDEX jobs_in_group ON jobs (lane, (state || ''), workflow, turn)
    WHERE lane IS NOT NULL
    AND state || '' NOT IN ('succeeded', 'failed', 'expired', 'denied', 'superseded', 'cancelled');
-- A version is JSON, so one that is not in quotes is a number.
CREATE INDEX jobs_waiting ON jobs (
    resource, waiting_for, (CASE WHEN substr(version, 1, 1) <> '"' THEN CAST(version AS BIGINT) END),
    version
) WHERE state || '' = 'waiting';

-- For lists. The expressions are written this way round so that no other query matches them.
CREATE INDEX jobs_by_workflow ON jobs (('' || workflow), created_at);
CREATE INDEX events_by_source ON events (('' || source), received_at);
