"""Reads C++: what MXNet's library accepts, and what an edit changes."""
