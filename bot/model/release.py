"""Which kvbot this is."""

from functools import cache
from importlib.metadata import version

from checks.host.cache import code_digest, digest


@cache
def release() -> str:
    """With a digest of the code, since installs from a clone all have one version."""
    return f"{version('kvbot')}+{digest([code_digest('bot'), code_digest('checks')])[:8]}"
