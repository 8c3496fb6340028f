"""The versions of MXNet and of Python that a project asks for."""

import re
from dataclasses import dataclass, replace

import webencodings
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from checks.analysis.manifests import Manifest, is_manifest, read_manifest
from checks.change.commit import TOO_LARGE, Commit
from checks.mxnet.versions import AUTO, DEFAULT_VERSION, VERSIONS, choose_version, release_of

_MAX_FILES = 50
# Its builds have names such as `mxnet-cu101mkl`.
_MXNET = re.compile(r"mxnet(-?(cu\d+|mkl|native|gpu))*")
_PYTHON = re.compile("python")
_PYTHONS = ("2.7", *(f"3.{minor}" for minor in range(4, 20)))
_LAST_WITH_PYTHON2 = (1, 6)


@dataclass(frozen=True)
class Requirements:
    """What a project's files ask for. A version is allowed if any one of its ranges holds it.

    `source` is the first file that gives a range for MXNet. The `unread` ones are too large.
    """

    mxnet: tuple[SpecifierSet, ...] = ()
    python: tuple[SpecifierSet, ...] = ()
    source: str = ""
    unread: frozenset[str] = frozenset()

    @property
    def releases(self) -> list[str]:
        """The bot's releases that the project allows, newest first."""
        exact = [number for number in VERSIONS if _allows(self.mxnet, number)]
        # A patch release has the interface of the others of its line.
        lines = {release_of(s.version)[:2] for r in self.mxnet for s in r if s.operator == "=="}
        alike = [number for number in VERSIONS if release_of(number)[:2] in lines]
        return sorted(exact or alike, key=Version, reverse=True)

    @property
    def release(self) -> str:
        """The one to review against, which is only the nearest if the project allows none."""
        if allowed := self.releases:
            return DEFAULT_VERSION if DEFAULT_VERSION in allowed else allowed[0]
        named = max((s.version for r in self.mxnet for s in r), key=release_of, default=None)
        return choose_version(AUTO, named).number

    @property
    def pythons(self) -> list[tuple[int, ...]]:
        """The versions of Python that the project may run on."""
        is_too_new = all(release_of(n)[:2] > _LAST_WITH_PYTHON2 for n in self.releases or ["0.0"])
        allowed = [
            release_of(line)[:2]
            for line in _PYTHONS[is_too_new:]
            if any(_allows(self.python, f"{line}.{patch}") for patch in range(25))
        ]
        return allowed or [release_of(line)[:2] for line in _PYTHONS]


def read_requirements(commit: Commit) -> Requirements:
    unread = frozenset(commit.too_large(_paths(commit)))
    return replace(requirements_in(_texts(commit)), unread=unread)


def required_names(commit: Commit) -> set[str]:
    """The packages that a project requires, spelt as their modules usually are."""
    manifests = (read_manifest(path, text) for path, text in _texts(commit).items())
    names = (each.name for manifest in manifests for each in manifest.requirements)
    return {name.lower().replace("-", "_").partition(".")[0] for name in names}


def _paths(commit: Commit) -> list[str]:
    return sorted(filter(is_manifest, commit.entries), key=len)[:_MAX_FILES]


def _texts(commit: Commit) -> dict[str, str]:
    sources = commit.sources(_paths(commit)).items()
    return {p: webencodings.decode(s, "utf-8")[0] for p, s in sources if s is not TOO_LARGE}


def requirements_in(files: dict[str, str]) -> Requirements:
    manifests = {path: read_manifest(path, text) for path, text in files.items()}
    mxnet = {path: _ranges(manifest, _MXNET) for path, manifest in manifests.items()}
    python = [found for manifest in manifests.values() for found in _ranges(manifest, _PYTHON)]
    majors = {major for manifest in manifests.values() for major in manifest.python_majors}
    return Requirements(
        tuple(found for ranges in mxnet.values() for found in ranges),
        tuple(python or (SpecifierSet(f"=={major}.*") for major in sorted(majors))),
        next((path for path, ranges in mxnet.items() if ranges), ""),
    )


def _ranges(manifest: Manifest, name: re.Pattern[str]) -> list[SpecifierSet]:
    """A name alone says nothing, and must not widen what another line allows."""
    named = (each for each in manifest.requirements if name.fullmatch(canonicalize_name(each.name)))
    return [each.specifier for each in named if each.specifier]


def _allows(ranges: tuple[SpecifierSet, ...], number: str) -> bool:
    """MXNet 2 never left its betas, so a range that holds 2.0.0 holds those."""
    version = Version(number)
    forms = (version, Version(version.base_version))
    return not ranges or any(r.contains(form, prereleases=True) for r in ranges for form in forms)
