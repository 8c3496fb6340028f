"""A runner's work: it takes an assignment, runs its cells and reports its progress."""
