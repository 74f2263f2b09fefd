"""Budgets, quotes, approvals, operations and evidence."""
