"""Explaining, checking, exporting and pruning what the ledger has recorded."""
