"""Runs untrusted commands: bubblewrap, process limits, GPUs and the pool of cores."""
