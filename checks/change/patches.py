"""Unified diffs that `git apply` accepts."""

import difflib
import re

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
