"""The changed lines: whether they ran, whether a test checks them, and which one is wrong."""
