"""Counting round trips to PostgreSQL."""

import pytest

from earmark.store.postgres import PostgresConnection


def round_trips(work):
    """How many round trips something makes in all, and the most that it makes under one lock."""
    send, under_lock, total, most = PostgresConnection._send, {}, [], [0]

    def noted(connection, statements, **options):
        texts = [text for text, _ in statements]
        total.append(texts)
        if any("pg_advisory_xact_lock" in text for text in texts):
            under_lock[connection] = 0
        if connection in under_lock:
            under_lock[connection] += 1
            most.append(under_lock[connection])
        if texts[-1] in ("COMMIT", "ROLLBACK"):
            under_lock.pop(connection, None)
        return send(connection, statements, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PostgresConnection, "_send", noted)
        work()
    return len(total), max(most)
