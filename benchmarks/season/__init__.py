"""A whole season on a bad network: `python -m benchmarks.season`. docs/evidence.md has the result.

Each module describes its own hardship. A simulated operator acknowledges each message and repairs the fault within a
day, except that a growing fault which is told before half its size is left to grow, and must be told again.

Only what reaches the operator's phone counts, and no notification service takes part. A fault is missed if no message
has come 30 days after it reached its full size. It is named if a message gave its true name and none gave another. Any
machine, soil, routine or sensor alert that no planted fault accounts for is false. Choose constants on seeds under 100.
"""
