"""Which cells a change needs, and why."""
