"""Measures which kvstore behaviours the tests check, and writes the tests that are missing."""
