"""Turns a report into text for people and for other programs."""
