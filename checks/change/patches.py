"""Unified diffs that `git apply` accepts."""

import difflib
import re

from checks.phrases import printable

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def unified_patch(path: str, before: bytes | None, after: bytes) -> str | None:
    """None for a path or for lines that a patch, which is JSON text, could not carry."""
    if before == after or printable(path) != path or "\t" in path or "\n" in path:
        return None
    source = "/dev/null" if before is None else f"a/{path}\t"
    rows = difflib.unified_diff(_lines(before or b""), _lines(after), source, f"b/{path}\t")
    patch = "".join(r if r.endswith("\n") else f"{r}\n\\ No newline at end of file\n" for r in rows)
    return None if _ESCAPED_BYTE.search(patch) else patch


def _lines(content: bytes) -> list[str]:
    return re.findall(r".*\n|.+", content.decode(errors="surrogateescape"))
