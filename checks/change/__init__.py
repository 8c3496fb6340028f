"""Reads commits and their differences."""
