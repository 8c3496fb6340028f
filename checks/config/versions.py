"""The table of the MXNet versions that the bot can install."""

from dataclasses import dataclass
from enum import StrEnum

from checks.errors import InputError


class Flavour(StrEnum):
    """Which of a version's wheels is meant: the one for CPUs, or the one for CUDA."""

    CPU = "cpu"
    CUDA = "gpu"


@dataclass(frozen=True)
class MxnetVersion:
    """One release of MXNet on PyPI.

    It fits the trees whose `libinfo.py` declares a version that starts with one of `trees`.
    `python` is the newest on which it installs. `cuda_wheel` has code for the cards whose compute
    capability has one of the `card_majors`.
    """

    number: str
    trees: tuple[str, ...]
    python: str
    cuda_wheel: str
    card_majors: range

    def wheel(self, flavour: Flavour) -> str:
        return "mxnet" if flavour is Flavour.CPU else self.cuda_wheel

    def lock(self, flavour: Flavour) -> str:
        """Names a file in `checks/runtimes/locks`, and a dependency group `runtime-NAME`."""
        return f"{flavour}-{self.number}"


_TABLE = (
    MxnetVersion("1.9.1", ("1.",), "3.11", "mxnet-cu112", range(5, 9)),
    MxnetVersion("2.0.0b1", ("2.",), "3.11", "mxnet-cu112", range(5, 9)),
)
VERSIONS = {version.number: version for version in _TABLE}
DEFAULT_VERSION = "1.9.1"
AUTO = "auto"


def choose_version(configured: str, declared: str | None = None) -> MxnetVersion:
    """The configured one, or with `auto` the first that fits what a tree declares."""
    if configured == AUTO:
        fitting = (v for v in VERSIONS.values() if (declared or "").startswith(v.trees))
        return next(fitting, VERSIONS[DEFAULT_VERSION])
    if configured not in VERSIONS:
        raise InputError(f"The bot has no MXNet {configured}. Use {' or '.join(VERSIONS)}.")
    return VERSIONS[configured]
