"""Turns failures into findings, each on the changed line nearest to its cause."""
