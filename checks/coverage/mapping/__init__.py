"""Measures which kvstore behaviours the tests check."""
