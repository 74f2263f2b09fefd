"""Transactions over SQLite and PostgreSQL. This is the only place that knows a dialect."""
