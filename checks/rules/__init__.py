"""Static rules: one module each, listed in `registry`."""
