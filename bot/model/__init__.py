"""Runs, assignments, commands and the policy. Pure."""
