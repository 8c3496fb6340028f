"""Reviews a change. Knows nothing of GitHub, the web server or the queue."""
