"""The versions of MXNet and of Python that a project asks for."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from checks.analysis.python.syntax import UNPARSABLE, parse_python
from checks.change.commit import TOO_LARGE, Commit
from checks.mxnet.versions import AUTO, DEFAULT_VERSION, VERSIONS, choose_version, release_of

_MAX_FILES = 50
_FILES = re.compile(
    r"(python/)?([\w.-]*requirements[\w.-]*(/[\w.-]+)?\.(txt|in)|setup\.(py|cfg)|pyproject\.toml"
    r"|Pipfile|environment[\w.-]*\.ya?ml|\.python-version)"
)
_CLAUSE = r"(?:[=~!<>]=|[=<>^])?[ \t]*\d{1,4}(?:\.[\w*]{1,20}){0,4}"
_CLAUSES = rf"(?P<range>{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE}){{0,20}})"
# As pip, conda, Poetry and Pipenv write a dependency. Builds such as `mxnet-cu112` count too.
_MXNET = re.compile(
    r"""(?:^[ \t-]{0,20}|["']|=[ \t]?)mxnet(?:[-_]?(?:cu\d+|mkl|native|gpu))*(?:\[\w+\])?"""
    rf"""[ \t]*(?:=[ \t]*(?:\{{[ \t]*version[ \t]*=[ \t]*)?["']|\()?{_CLAUSES}""",
    re.MULTILINE | re.IGNORECASE,
)
_PYTHON = re.compile(
    r"""^[ \t-]{0,20}(?:python_requires|requires-python|python_version|python)"""
    rf"""[ \t]*(?:=[ \t]*["']|=[ \t]+)?{_CLAUSES}""",
    re.MULTILINE,
)
_CLASSIFIER = re.compile(r"Programming Language :: Python :: (\d)")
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
    paths = _paths(commit)
    unread = commit.too_large(paths)
    files = commit.read_many(path for path in paths if path not in unread)
    texts = {path: content.decode(errors="replace") for path, content in files.items()}
    return replace(requirements_in(texts), unread=frozenset(unread))


def required_names(commit: Commit) -> set[str]:
    """The words of a project's lists of requirements, among them the names of its packages."""
    texts = commit.sources(_paths(commit)).items()
    known = (_declarations(p, t.decode(errors="replace")) for p, t in texts if t is not TOO_LARGE)
    return set(re.findall(r"\w+", " ".join(known).lower().replace("-", "_")))


def _paths(commit: Commit) -> list[str]:
    return sorted(filter(_FILES.fullmatch, commit.entries), key=len)[:_MAX_FILES]


def requirements_in(files: dict[str, str]) -> Requirements:
    mxnet, python, majors = {}, list[SpecifierSet](), set()
    for path, written in files.items():
        text = _declarations(path, written)
        mxnet[path] = list(_ranges(_MXNET, text))
        python += _ranges(_PYTHON, text)
        majors.update(_CLASSIFIER.findall(text))
    return Requirements(
        tuple(found for ranges in mxnet.values() for found in ranges),
        tuple(python or (SpecifierSet(f"=={major}.*") for major in sorted(majors))),
        next((path for path, ranges in mxnet.items() if ranges), ""),
    )


def _declarations(path: str, text: str) -> str:
    """The file without its comments. Of a script, its strings, one a line."""
    if path.endswith(".python-version"):
        return f"python={text.strip()}"
    if not path.endswith(".py"):
        return re.sub(r"#.*", "", text)
    lines = []
    with suppress(*UNPARSABLE):
        for node in ast.walk(parse_python(text)):
            match node:
                case ast.keyword("python_requires", ast.Constant(str(allowed))):
                    lines.append(f"python{allowed}")
                case ast.Constant(str(string)) if "\n" not in string:
                    lines.append(string)
    return "\n".join(lines)


def _ranges(pattern: re.Pattern[str], text: str) -> Iterator[SpecifierSet]:
    for found in pattern.finditer(text):
        clauses = "".join(found["range"].split()).split(",")
        with suppress(InvalidSpecifier, InvalidVersion):
            yield SpecifierSet(",".join(map(_as_pip_writes_it, clauses)))


def _as_pip_writes_it(clause: str) -> str:
    number = clause.lstrip("=^")
    if clause.startswith("^"):
        return f">={number},=={Version(number).major}.*"
    if clause.startswith("==") or not number[0].isdigit():
        return clause
    return f"=={number}.*" if number.replace(".", "").isdigit() else f"=={number}"


def _allows(ranges: tuple[SpecifierSet, ...], number: str) -> bool:
    """MXNet 2 never left its betas, so a range that holds 2.0.0 holds those."""
    version = Version(number)
    forms = (version, Version(version.base_version))
    return not ranges or any(r.contains(form, prereleases=True) for r in ranges for form in forms)
