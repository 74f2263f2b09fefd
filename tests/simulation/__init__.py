"""A seeded simulator of everything around a ledger, and an auditor of its promises."""
