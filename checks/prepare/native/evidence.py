"""Reads from a finished build which source files it compiled.

Depfiles and ninja's log of dependencies name the sources of each object. A compilation database
names only commands, so those are run again to write depfiles. An entry counts only if its object
exists and is no older than the source.
"""

import itertools
import json
import os
import posixpath
import re
import shlex
import struct
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_MAX_BYTES = 2**28
_OBJECT_SUFFIXES = (".o", ".obj", ".lo", ".so", ".gch", ".pch")
_RULE = re.compile(r"((?:\\.|[^:\\])*+):(.*)")
_WORD = re.compile(r"(?:\\.|[^\s\\])++")
_NINJA_HEADER = b"# ninjadeps\n\4\0\0\0"
_OUTPUT_OPTIONS = ("-o", "-MF", "-MT", "-MQ")
_DROPPED_OPTIONS = ("-c", "-MD", "-MMD", "-MP")
_SHELL_WORDS = ("&&", ";", "||", "|", ">")
# The object, and what it was compiled from.
Rule = tuple[str, Sequence[str]]


def parse_depfile(text: str) -> Iterator[Rule]:
    for line in text.replace("\\\r\n", " ").replace("\\\n", " ").split("\n"):
        if found := _RULE.match(line):
            targets, sources = (_words(part) for part in found.groups())
            yield from ((target, sources) for target in targets[:8] if sources)


def _words(text: str) -> list[str]:
    if "\\" not in text and "$" not in text:
        return text.split()
    return [re.sub(r"\\([ #:])|\$(\$)", r"\1\2", word) for word in _WORD.findall(text)]


def parse_ninja_deps(data: bytes) -> Iterator[Rule]:
    """Each record is a path, or the ids of an object and its sources. A later one wins."""
    paths: list[str] = []
    rules: dict[int, Sequence[int]] = {}
    position = len(_NINJA_HEADER) if data.startswith(_NINJA_HEADER) else len(data)
    with suppress(struct.error, ValueError):
        while position < len(data):
            [size] = struct.unpack_from("<I", data, position)
            is_rule, size = divmod(size, 2**31)
            record, position = data[position + 4 : position + 4 + size], position + 4 + size
            if is_rule:
                target, _, _, *sources = struct.unpack(f"<{size // 4}I", record)
                rules[target] = sources
            else:
                paths.append(os.fsdecode(record[:-4].rstrip(b"\0")))
    for target, ids in rules.items():
        if max((target, *ids)) < len(paths):
            yield paths[target], [paths[source] for source in ids]


def parse_database(text: str) -> Iterator[tuple[str, str, str, list[str]]]:
    """The folder, source, object and arguments of each command, less those that name outputs."""
    with suppress(ValueError, TypeError, RecursionError):
        for entry in json.loads(text):
            with suppress(ValueError, TypeError, LookupError, AttributeError):
                words = list(map(str, entry.get("arguments") or shlex.split(str(entry["command"]))))
                words = words[
                    : min((words.index(w) for w in _SHELL_WORDS if w in words), default=None)
                ]
                given = dict(itertools.pairwise(words))
                usual = f"{Path(entry['file']).stem}.o"
                kept = [
                    word
                    for before, word in itertools.pairwise(("", *words))
                    if word not in (*_OUTPUT_OPTIONS, *_DROPPED_OPTIONS)
                    and before not in _OUTPUT_OPTIONS
                ]
                target = str(given.get("-o") or entry.get("output") or usual)
                yield str(entry["directory"]), str(entry["file"]), target, kept


@dataclass
class CompiledSources:
    """The sources that a build's objects were compiled from.

    A source is `stale` when some object that needs it is older than it.
    """

    compiled: set[str] = field(default_factory=set)
    stale: set[str] = field(default_factory=set)


class BuildReader:
    """The reader of one build's folder, which the build saw at `inside`.

    `times` holds the time of each tracked file in `source`, below that folder. `run` runs a shell
    script where the build ran.
    """

    def __init__(
        self, folder: Path, inside: Path, times: Mapping[str, int], run: Callable[[str], bytes]
    ) -> None:
        self._folder, self._inside = str(folder), str(inside)
        self._source = f"{folder}/source/"
        self._times = times
        self._run = run
        self._real = cache(os.path.realpath)
        self._tracked = cache(self._find_tracked)

    def read(self, files: Collection[str]) -> CompiledSources:
        """`files` are the plain files that the build made."""
        found = CompiledSources()
        for file in files:
            if file.endswith((".d", ".Po", ".Plo")):
                self._add(found, file, parse_depfile(os.fsdecode(_content(file))))
            elif file.endswith("/.ninja_deps"):
                self._add(found, file, parse_ninja_deps(_content(file)))
        known = found.compiled | found.stale
        for folder, source, target, arguments in self._commands(files):
            cwd = self._on_host(folder)
            if (path := self._tracked(cwd, source)) and path not in known:
                if (built := self._object_time(cwd, target)) is not None:
                    listed = shlex.join([*arguments, "-M"])
                    text = os.fsdecode(self._run(f"cd {shlex.quote(folder)} && {listed} 2>&-"))
                    headers = (name for _, names in parse_depfile(text) for name in names)
                    self._weigh(found, cwd, built, [source, *headers])
        return found

    def _commands(self, files: Collection[str]) -> Iterator[tuple[str, str, str, list[str]]]:
        for file in files:
            folder, name = posixpath.split(file)
            if name == "compile_commands.json":
                yield from parse_database(os.fsdecode(_content(file)))
            elif name == ".ninja_log":
                inside = shlex.quote(self._inside + folder.removeprefix(self._folder))
                yield from parse_database(os.fsdecode(self._run(f"cd {inside} && ninja -t compdb")))

    def _add(self, found: CompiledSources, file: str, rules: Iterator[Rule]) -> None:
        """A depfile does not say where the compiler ran, which is usually a folder above it."""
        above = [str(p) for p in Path(file).parents if p.is_relative_to(self._folder)]
        for target, sources in rules:
            cwd = self._working_folder([*above, self._source], sources[0]) if sources else None
            times = (self._object_time(folder, target) for folder in (cwd or above[0], *above))
            built = next((time for time in times if time is not None), None)
            if built is not None:
                self._weigh(found, cwd or above[0], built, sources)

    def _working_folder(self, likely: Sequence[str], source: str) -> str | None:
        if source.startswith("/"):
            return None
        if cwd := next((f for f in likely if os.path.lexists(posixpath.join(f, source))), None):
            return cwd
        ending = [p for p in self._times if p.endswith(f"/{posixpath.normpath(source)}")]
        whole = self._source + ending[0] if len(ending) == 1 else ""
        return whole.removesuffix(posixpath.normpath(source)) or None

    def _weigh(self, found: CompiledSources, cwd: str, built: int, sources: Sequence[str]) -> None:
        for path in filter(None, (self._tracked(cwd, source) for source in sources)):
            (found.compiled if built >= self._times[path] else found.stale).add(path)

    def _object_time(self, cwd: str, target: str) -> int | None:
        """A program or a library that is compiled in one step counts too."""
        with suppress(OSError, ValueError):
            status = Path(cwd, self._on_host(target)).stat()
            if target.endswith(_OBJECT_SUFFIXES) or status.st_mode & 0o170100 == 0o100100:
                return status.st_mtime_ns
        return None

    def _find_tracked(self, cwd: str, name: str) -> str | None:
        """Another copy of a source, such as one in a mount, is not the commit's."""
        if "\0" in cwd + name:
            return None
        folder, base = posixpath.split(posixpath.join(cwd, self._on_host(name)))
        if not folder.startswith(self._folder):
            return None
        path = f"{self._real(folder)}/{base}"
        path = (self._real(path) if Path(path).is_symlink() else path).removeprefix(self._source)
        return path if path in self._times else None

    def _on_host(self, path: str) -> str:
        is_inside = f"{path}/".startswith(f"{self._inside}/")
        return self._folder + path.removeprefix(self._inside) if is_inside else path


def _content(file: str) -> bytes:
    with suppress(OSError), Path(file).open("rb") as opened:
        return opened.read(_MAX_BYTES)
    return b""
