"""Which `libmxnet.so` the commits of a change run on."""

import re
from dataclasses import dataclass

from checks.config import Config
from checks.config.versions import MxnetVersion, choose_version


@dataclass(frozen=True)
class Library:
    """MXNet's native library: a wheel's, or with `is_built` the one that `build.command` makes.

    `wheel` supplies the Python environment either way. `declared` is the version that the tree
    gives itself. `unbuilt` holds the changed native files that the library lacks. With `may_fork`,
    the roles of a cell can be forked from one import of it.
    """

    wheel: MxnetVersion
    is_built: bool
    declared: str | None = None
    unbuilt: tuple[str, ...] = ()
    may_fork: bool = False

    def supports(self, capability: tuple[int, int]) -> bool:
        """Whether it has code for a card. What a build has is up to its operator."""
        return self.is_built or capability[0] in self.wheel.card_majors


def configured_library(config: Config, declared: str | None = None) -> Library:
    """As far as the configuration alone decides it."""
    wheel = choose_version(config.runtime.mxnet, declared)
    return Library(wheel, bool(config.build.command), declared)


def declared_version(libinfo: bytes | None) -> str | None:
    found = re.search(rb"""^__version__\s*=\s*["']([\w.]{1,30})["']""", libinfo or b"", re.M)
    return found[1].decode() if found else None
