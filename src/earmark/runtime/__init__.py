"""What runs in a user's process: actions, handlers, the worker and its reconciler."""
