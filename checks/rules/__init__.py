"""The static rules, grouped in modules by subject and listed in `registry`."""
