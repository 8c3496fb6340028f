"""Which kvbot this is."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

import bot
import checks
from checks.host.cache import code_digest, digest


@cache
def release() -> str:
    """With a digest of the code, since installs from a clone all have one version."""
    digests = [code_digest(Path(package.__path__[0])) for package in (bot, checks)]
    return f"{version('kvbot')}+{digest(digests)[:8]}"
