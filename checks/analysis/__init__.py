"""Resolves names, signatures and values in a commit, by parsing and never by importing."""
