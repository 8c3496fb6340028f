"""Runs cells on real MXNet, in a sandbox, and explains their failures."""
