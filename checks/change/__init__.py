"""Reads commits and their differences. The only user of GitPython."""
