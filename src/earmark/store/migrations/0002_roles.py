"""Index the roles that format 1's budgets give."""

from __future__ import annotations

import json

from earmark.store.driver import Connection


def fill(connection: Connection) -> None:
    select = "SELECT path, spenders, approvers, reconcilers FROM budgets WHERE declared = 1"
    ends: dict[tuple[str, str], str] = {}
    rows = []
    for path, *lists in connection.exchange([(f"{select} ORDER BY path || '/'", ())]):
        spenders, approvers, reconcilers = map(json.loads, lists)
        readers = spenders + approvers + reconcilers
        roles = {"spenders": spenders, "reconcilers": reconcilers, "approvers": approvers}
        for role, actors in (roles | {"any": readers}).items():
            for actor in actors:
                # In this order, a subtree that starts before the last one ended lies inside it.
                if path + "/" >= ends.get((actor, role), ""):
                    ends[actor, role] = path + "0"
                    rows.append((actor, role, path + "/", path + "0"))
    if rows:
        connection.exchange([("INSERT INTO roles VALUES (?, ?, ?, ?)", row) for row in rows])
