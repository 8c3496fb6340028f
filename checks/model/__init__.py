"""The types that all of `checks` shares. Pure."""
