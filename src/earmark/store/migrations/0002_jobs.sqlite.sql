CREATE TRIGGER new_job_joins_queue AFTER INSERT ON jobs WHEN NEW.due_at IS NOT NULL BEGIN
    UPDATE job_queues SET due_at = NEW.due_at
    WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version
        AND (due_at IS NULL OR due_at > NEW.due_at);
    INSERT INTO job_queues
    SELECT NEW.budget, NEW.workflow, NEW.workflow_version, NEW.due_at, 0, (
        SELECT count(*) FROM budgets WHERE frozen IS NOT NULL
        AND path || '/' = substr(NEW.budget || '/', 1, length(path) + 1))
    WHERE NOT EXISTS (SELECT 1 FROM job_queues
        WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version);
END;

CREATE TRIGGER job_joins_queue AFTER UPDATE OF due_at, workflow_version ON jobs
WHEN NEW.due_at IS NOT NULL BEGIN
    UPDATE job_queues SET due_at = NEW.due_at
    WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version
        AND (due_at IS NULL OR due_at > NEW.due_at);
    INSERT INTO job_queues
    SELECT NEW.budget, NEW.workflow, NEW.workflow_version, NEW.due_at, 0, (
        SELECT count(*) FROM budgets WHERE frozen IS NOT NULL
        AND path || '/' = substr(NEW.budget || '/', 1, length(path) + 1))
    WHERE NOT EXISTS (SELECT 1 FROM job_queues
        WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version);
END;

-- When its first job moves, or any is claimed, a queue goes to the back.
CREATE TRIGGER job_leaves_queue AFTER UPDATE OF due_at, workflow_version ON jobs
WHEN OLD.due_at IS NOT NULL BEGIN
    UPDATE job_queues SET
        due_at = (SELECT due_at FROM jobs WHERE budget || '' = OLD.budget AND workflow = OLD.workflow
            AND workflow_version = OLD.workflow_version AND due_at IS NOT NULL
            ORDER BY due_at LIMIT 1),
        place = 1 + coalesce((SELECT place FROM job_queues WHERE workflow = OLD.workflow
            AND due_at IS NOT NULL AND freezes = 0 ORDER BY place DESC LIMIT 1), 0)
    WHERE budget = OLD.budget AND workflow = OLD.workflow AND workflow_version = OLD.workflow_version
        AND (due_at >= OLD.due_at OR NEW.attempts > OLD.attempts);
END;

CREATE TRIGGER queues_follow_freezes AFTER UPDATE OF frozen ON budgets
WHEN (OLD.frozen IS NULL) <> (NEW.frozen IS NULL) BEGIN
    UPDATE job_queues SET freezes = freezes + CASE WHEN NEW.frozen IS NULL THEN -1 ELSE 1 END
    WHERE budget >= NEW.path AND budget < NEW.path || '0'
        AND (budget = NEW.path OR budget > NEW.path || '/');
END;
