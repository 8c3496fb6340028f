"""The bot's own tests of kvstore: programs run on a real store and on a numpy model."""
