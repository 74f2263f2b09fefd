"""Reaching into a ledger's database from outside, as an operator could."""

import re
from contextlib import closing

import apsw


def sql(url, statement):
    if not url.startswith("postgres"):
        with closing(apsw.Connection(url)) as connection:
            connection.set_busy_timeout(10_000)
            return connection.execute(statement).fetchall()
    import psycopg

    server, _, schema = (
        re.split(r"([?&])schema=", url) if "schema=" in url else (url, "", "earmark")
    )
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"SET search_path = {schema}")
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
