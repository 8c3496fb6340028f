"""The GitHub bot and the command line, built on `checks`."""

import checks as _checks  # noqa: F401  It serves the import paths of earlier releases.
