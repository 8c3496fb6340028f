"""Judges attempts, and concludes a review. Pure."""
