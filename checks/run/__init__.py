"""Runs a change's cells until each is judged."""
