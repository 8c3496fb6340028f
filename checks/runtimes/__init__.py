"""Installs and keeps the Python environments that MXNet runs in."""
