"""The sync and async fronts, over one set of commands."""
