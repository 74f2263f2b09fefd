"""What the tests and benchmarks share: servers and small helpers."""
