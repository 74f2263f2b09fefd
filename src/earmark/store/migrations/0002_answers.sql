-- Each person's latest answer to each request. See spending/answers.py.
CREATE TABLE answers (
    id TEXT NOT NULL REFERENCES quotes,
    actor TEXT NOT NULL,
    answer TEXT NOT NULL,
    budget TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (id, actor)
) STRICT, WITHOUT ROWID;
CREATE INDEX answers_by_time ON answers (created_at);
CREATE INDEX answers_by_budget ON answers (budget, created_at);

INSERT INTO answers
SELECT subject, actor, substr(kind, 7), budget, at FROM (
    SELECT j.subject, j.actor, j.kind, q.budget, j.at,
        row_number() OVER (PARTITION BY j.subject, j.actor ORDER BY j.seq DESC) AS place
    FROM journal j JOIN quotes q ON q.id = j.subject
    WHERE j.kind IN ('quote.approved', 'quote.rejected', 'quote.revoked') AND j.actor <> q.proposer
) AS given WHERE place = 1;
