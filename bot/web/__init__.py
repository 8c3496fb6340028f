"""The HTTP server. The only user of Flask."""
