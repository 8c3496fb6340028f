"""Times kvstore: by hand, and a change against its base."""
