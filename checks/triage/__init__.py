"""Decides whose fault a failure is, and which changed line it belongs to."""
