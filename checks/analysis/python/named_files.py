"""Finds the Python files in other folders that some files may import, load or run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from checks.analysis.python.import_graph import module_name, stem_of
from checks.change.commit import TOO_LARGE, Commit

_WORD = re.compile(r"[\w-]+")


def named_files(commit: Commit, paths: Iterable[str], candidates: Iterable[str]) -> set[str]:
    """The candidates that the files name, and those that these name in turn.

    However a file puts a path together, it must spell the name and each folder on the way there.
    """
    by_name = defaultdict(list)
    for candidate in candidates:
        by_name[module_name(candidate)].append(candidate)
    found, new = set[str](), set(paths)
    while new and by_name:
        texts, new = commit.sources(new), set()
        for path, text in texts.items():
            words = set() if text is TOO_LARGE else {*_WORD.findall(text.decode(errors="replace"))}
            named = (other for word in words & by_name.keys() for other in by_name[word])
            new |= {other for other in named if _way(path, other) <= words} - found
        found |= new
    return found


def _way(start: str, path: str) -> set[str]:
    relative = posixpath.relpath(f"/{stem_of(path)}", f"/{posixpath.dirname(start)}")
    return set(relative.split("/")) - {".", ".."}
