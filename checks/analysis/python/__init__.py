"""Reads Python: its syntax, names, imports, signatures and values."""
