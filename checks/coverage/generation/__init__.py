"""Writes the tests that are missing, and proves them before they are offered."""
