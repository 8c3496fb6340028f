"""Unified diffs that `git apply` accepts."""

import difflib
import re
from collections.abc import Iterator

from checks.model.phrases import printable

_CONTEXT = 3
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def unified_patch(path: str, before: bytes | None, after: bytes, first_line: int = 1) -> str | None:
    """None for a path or for lines that a patch, which is JSON text, could not carry.

    The two texts may be excerpts that start at `first_line`.
    """
    if before == after or printable(path) != path or "\t" in path or "\n" in path:
        return None
    source = "/dev/null" if before is None else f"a/{path}\t"
    rows = difflib.unified_diff(_lines(before or b""), _lines(after), source, f"b/{path}\t")
    rows = (_moved(row, first_line - 1) if row.startswith("@@") else row for row in rows)
    patch = "".join(r if r.endswith("\n") else f"{r}\n\\ No newline at end of file\n" for r in rows)
    return None if _ESCAPED_BYTE.search(patch) else patch


def line_patch(path: str, lines: list[bytes], number: int, new: bytes) -> str | None:
    """The patch that replaces one line. Its cost does not grow with the file."""
    start, stop = max(0, number - 1 - _CONTEXT), number + _CONTEXT
    old, end = lines[start:stop], b"\n" * (stop < len(lines))
    edited = [*lines[start : number - 1], new, *lines[number:stop]]
    return unified_patch(path, b"\n".join(old) + end, b"\n".join(edited) + end, start + 1)


def _moved(header: str, lines: int) -> str:
    return re.sub(r"(?<=[-+])\d+", lambda start: str(int(start[0]) + lines), header)


def _lines(content: bytes) -> list[str]:
    return re.findall(r".*\n|.+", content.decode(errors="surrogateescape"))


class PatchSeries:
    """Patches of one file, each made against the original, rewritten to apply one after another.

    A place is `2n` for the gap above the original's line `n`, and `2n + 1` for that line.
    """

    def __init__(self) -> None:
        self._edited: dict[int, list[str]] = {}
        self._growth: dict[int, int] = {}

    def add(self, patch: str) -> str:
        """One that changes a line a second time cannot follow, and stays as it is."""
        header, *texts = re.split(r"^(?=@@ )", patch, flags=re.MULTILINE)
        hunks = [list(_places(text)) for text in texts]
        edits = [(place, old, new) for hunk in hunks for place, old, new in hunk if old != new]
        if "--- /dev/null" in header or any(old and at in self._edited for at, old, _ in edits):
            return patch
        is_apart = not any(place in self._edited for hunk in hunks for place, _, _ in hunk)
        rewritten = patch if is_apart else header + "".join(map(self._hunk, hunks))
        for place, old, new in edits:
            self._edited[place] = self._edited.get(place, []) + new
            if grown := len(self._edited[place]) - len(old):
                self._growth[place] = grown
        return rewritten

    def _hunk(self, places: list[tuple[int, list[str], list[str]]]) -> str:
        rows = []
        for place, old, new in places:
            kept = self._edited.get(place, old if old == new else [])
            rows += [f" {line}" for line in kept]
            if old != new:
                rows += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        first = places[0][0]
        start = first // 2 + sum(grown for place, grown in self._growth.items() if place < first)
        before, after = (sum(row[0] != sign for row in rows) for sign in "+-")
        return f"@@ -{start},{before} +{start},{after} @@\n{''.join(rows)}"


def _places(hunk: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each that the hunk covers, with its lines before and after."""
    header, *rows = re.findall(r".*\n(?:\\.*\n)?", hunk)
    place, new = 2 * max(1, int(re.findall(r"\d+", header)[0])), list[str]()
    old: list[str] = []
    for row in rows:
        if row[0] == "+":
            # What follows a removed line takes its place, and anything else goes in a gap.
            if old and new == old:
                yield place, old, new
                place, old, new = place + 1, [], []
            new = [*new, row[1:]]
            continue
        yield place, old, new
        if old:
            yield (place := place + 1), [], []
        place, old, new = place + 1, [row[1:]], [row[1:]] if row[0] == " " else []
    yield place, old, new
    if old:
        yield place + 1, [], []
