"""The table of the MXNet versions that the bot can install."""

import re
from dataclasses import dataclass
from enum import StrEnum

from packaging.version import InvalidVersion, Version

from checks.model.errors import InputError
from checks.model.phrases import listing


class Flavour(StrEnum):
    """Which of a version's wheels is meant: the one for CPUs, or the one for CUDA."""

    CPU = "cpu"
    CUDA = "gpu"


@dataclass(frozen=True)
class MxnetVersion:
    """One release of MXNet on PyPI, and the Python that the bot runs it on.

    `post` completes the wheel's version. `cuda_wheel` has code for the cards whose compute
    capability has one of the `card_majors`. `on_cuda` names the release that stands in where the
    bot has no CUDA wheel for this one. Without `forks`, a worker that was forked from an import of
    it hangs as it exits. `has_nccl` is about the CUDA wheel.
    """

    number: str
    python: str
    post: str = ""
    cuda_wheel: str = "mxnet-cu112"
    card_majors: range = range(5, 9)
    on_cuda: str = ""
    cpu_wheel: str = "mxnet"
    forks: bool = True
    has_nccl: bool = True

    @property
    def flavours(self) -> tuple[Flavour, ...]:
        return (Flavour.CPU,) if self.on_cuda else tuple(Flavour)

    def serving(self, flavour: Flavour) -> "MxnetVersion":
        """The release whose wheel of that flavour is installed for this one."""
        return self if flavour in self.flavours else VERSIONS[self.on_cuda]

    def wheel(self, flavour: Flavour) -> str:
        return self.cpu_wheel if flavour is Flavour.CPU else self.cuda_wheel

    def requirement(self, flavour: Flavour) -> str:
        return f"{self.wheel(flavour)}=={self.number}{self.post}"

    def lock(self, flavour: Flavour) -> str:
        """Names a file in `checks/runtimes/locks`, and a dependency group `runtime-NAME`."""
        return f"{flavour}-{self.number}"


# Of two that are equally near to a tree, the first is tried first.
_TABLE = (
    MxnetVersion("1.3.0", "3.7", ".post0", on_cuda="1.9.1", forks=False),
    MxnetVersion("1.3.1", "3.7", on_cuda="1.9.1", forks=False),
    MxnetVersion("1.4.1", "3.7", on_cuda="1.9.1", forks=False),
    MxnetVersion("1.5.1", "3.7", ".post0", on_cuda="1.9.1"),
    # The plain wheel of this release has no distributed store.
    MxnetVersion("1.6.0", "3.7", on_cuda="1.9.1", cpu_wheel="mxnet-mkl"),
    MxnetVersion("1.7.0", "3.7", ".post2", on_cuda="1.9.1"),
    MxnetVersion("1.8.0", "3.11", ".post0", on_cuda="1.9.1"),
    MxnetVersion("1.9.1", "3.11"),
    MxnetVersion("2.0.0b1", "3.11", has_nccl=False),
    MxnetVersion("2.0.0a0", "3.11", on_cuda="2.0.0b1"),
)
VERSIONS = {version.number: version for version in _TABLE}
# The C++ of each release, as `git rev-parse TAG:src` gives it.
SOURCE_TREES = {
    "1.3.0": "a4b4470d70bf8679fa1d0db0689fb1415ae63135",
    "1.3.1": "17efd6ec7c8ac23771ee783290be051d4f7cdb15",
    "1.4.1": "7e91bcf0b3470360901777d87872124a5182159d",
    "1.5.1": "6adfe9bdb74316cf7ba695076e476514bee35355",
    "1.6.0": "e5b045130b4c179cc3dc604ae38b9f938ba7b2f6",
    "1.7.0": "1480ad11b368c202f5bd63e85c24bab99718b8bd",
    "1.8.0": "7783c5069e6a90b671407c0acf8a7546e6086625",
    "1.9.1": "b055cdbb8e0ff4526c84cad025ec4be8c9d5c5d6",
    "2.0.0b1": "5088280cca61f9cced93111dfa11a10229b08ef4",
    "2.0.0a0": "3e708c3ae9ebc4f20a3450504160fa027b6944ea",
}
DEFAULT_VERSION = "1.9.1"
OLDEST_LINE = (1, 3)
AUTO = "auto"
# Each takes some hundred megabytes to try.
_MOST_TRIED = 4


def release_of(text: str) -> tuple[int, ...]:
    """The numbers of a version such as `2.0.0b1`, without what follows them."""
    try:
        release = Version(text).release
    except InvalidVersion:
        # A requirement may end in `.*`, and a fork may add any label of its own.
        numbers = re.match(r"\d{1,9}(\.\d{1,9})+", text)
        return release_of(numbers[0]) if numbers else ()
    return (*release, 0, 0)[:3]


def nearest_versions(configured: str, declared: str | None = None) -> tuple[MxnetVersion, ...]:
    """The releases to try a tree on, in order: the configured one, or with `auto` the nearest.

    A tree declares the release that it is working towards, so a later one goes before an earlier.
    """
    if configured != AUTO:
        if configured not in VERSIONS:
            known = listing(list(VERSIONS), limit=40, last="or")
            raise InputError(f"The bot has no MXNet {configured}. Use {known}.")
        return (VERSIONS[configured],)
    if not (tree := release_of(declared or "")):
        return (VERSIONS[DEFAULT_VERSION],)
    if tree < OLDEST_LINE:
        return (_TABLE[0],)
    lines = sorted({tree[:2], *(release_of(number)[:2] for number in VERSIONS)})

    def distance(version: MxnetVersion) -> tuple[bool, int, bool]:
        release = release_of(version.number)
        steps = abs(lines.index(release[:2]) - lines.index(tree[:2]))
        return release[0] != tree[0], steps, release < tree

    nearest = sorted(VERSIONS.values(), key=distance)[:_MOST_TRIED]
    # It needs no Python but the bot's own, and many older trees load on it.
    return tuple(dict.fromkeys((*nearest, VERSIONS[DEFAULT_VERSION])))


def choose_version(configured: str, declared: str | None = None) -> MxnetVersion:
    return nearest_versions(configured, declared)[0]
