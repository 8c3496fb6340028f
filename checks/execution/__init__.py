"""Prepares a change, and runs its cells on real MXNet in a sandbox."""
