"""The text of each kind of generated test."""
