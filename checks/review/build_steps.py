"""Finds the lines with which a repository's own workflows, Dockerfiles and scripts build MXNet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from checks.change.commit import TOO_LARGE, Commit

# What tells a build of MXNet from one of its dependencies.
_BUILD = re.compile(
    r"(?<![\w/.-])c?make\s.*\bD?USE_(DIST_KVSTORE|CUDA|BLAS|OPENCV|OPENMP)\b"
    r"|\bcp\s+\S+\s+\S*config\.(mk|cmake)\b"
)
_COMPILES = re.compile(r"(?<![\w/.-])(cmake\s+--build|ninja|make)(\s|$)")
_LEAD_IN = re.compile(r"^(- )?(run:|RUN) ")
_MOST_LINES_BETWEEN = 30
_KINDS = (r"\.github/workflows/.*\.ya?ml", r"(.*/)?[^/]*[Dd]ockerfile[^/]*", r".*\.sh")
_MOST_FILES, _LONGEST_LINE = 400, 4000


@dataclass(frozen=True)
class BuildStep:
    """One command, and where it is written."""

    path: str
    line: int
    text: str


def build_steps(commit: Commit) -> list[BuildStep]:
    """Workflows first, since they are known to work, and then builds with distributed stores."""
    kinds = {
        path: kind
        for kind, pattern in reversed(list(enumerate(_KINDS)))
        for path in commit.entries
        if re.fullmatch(pattern, path)
        and {"3rdparty", "docs"}.isdisjoint(PurePosixPath(path).parts)
    }
    paths = sorted(kinds, key=lambda path: (kinds[path], path.count("/"), path))[:_MOST_FILES]
    found = {
        step.text: step
        for path, source in reversed(commit.sources(paths).items())
        if source is not TOO_LARGE
        for step in _steps_in(path, source.decode(errors="replace"))
    }

    def rank(step: BuildStep) -> tuple[bool, bool, bool, int, int]:
        is_on = {
            name: re.search(f"USE_{name}=(1|ON)", step.text) for name in ("DIST_KVSTORE", "CUDA")
        }
        order = paths.index(step.path), step.line
        return kinds[step.path] > 0, not is_on["DIST_KVSTORE"], bool(is_on["CUDA"]), *order

    return sorted(found.values(), key=rank)


def _steps_in(path: str, text: str) -> Iterator[BuildStep]:
    """A command that only configures is joined with the next one that compiles."""
    commands = list(_commands(text))
    for index, (line, command) in enumerate(commands):
        if build := _BUILD.search(command):
            step = command[build.start() :]
            later = (other for _, other in commands[index + 1 : index + _MOST_LINES_BETWEEN])
            compiling = next(filter(None, map(_COMPILES.search, later)), None)
            if compiling and not _COMPILES.search(step):
                step += f" && {_LEAD_IN.sub('', compiling.string)}"
            yield BuildStep(path, line, step)


def _commands(text: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        parts.append(line.strip().removesuffix("\\"))
        if not line.rstrip().endswith("\\"):
            if not (command := " ".join(" ".join(parts).split())).startswith("#"):
                yield number - len(parts) + 1, command[:_LONGEST_LINE]
            parts = []
