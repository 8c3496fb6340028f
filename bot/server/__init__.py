"""The server's work: deliveries, static review, scheduling, publishing and the sweep."""
