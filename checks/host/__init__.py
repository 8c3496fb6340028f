"""What a machine gives a review: its cache, its callbacks and the runners that help."""
