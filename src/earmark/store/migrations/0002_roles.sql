-- An index of the roles in `budgets`, by actor. spending/visibility.py explains it.
CREATE TABLE roles (
    actor TEXT NOT NULL,
    role TEXT NOT NULL,
    starts TEXT NOT NULL,
    ends TEXT NOT NULL,
    PRIMARY KEY (actor, role, starts)
) STRICT, WITHOUT ROWID;
CREATE INDEX roles_by_budget ON roles (starts);

-- On an expression, so that a query for a subtree can choose it over the key, which has tasks too.
CREATE INDEX budgets_declared_under ON budgets ((path || '')) WHERE declared = 1;
