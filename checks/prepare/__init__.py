"""Gets a change ready to run: its runtime, its builds and its cards."""
