"""The settings of each command, checked and typed."""
