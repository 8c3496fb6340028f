"""Turns what a cell left behind into an outcome."""
