"""The GitHub bot and the command line, built on `checks`."""
