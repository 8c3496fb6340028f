"""Reads commits and their differences, and finds a change's scope. The only user of GitPython."""
