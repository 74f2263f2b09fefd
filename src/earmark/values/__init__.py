"""Amounts, limits, time, names, digests and errors. Nothing here imports the rest of Earmark."""
