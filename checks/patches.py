"""Unified diffs that `git apply` accepts."""

import difflib

from checks.phrases import printable


def unified_patch(path: str, before: bytes | None, after: bytes) -> str | None:
    """None for a path or a file that a patch, which is JSON text, could not carry."""
    if before == after or printable(path) != path or "\t" in path or "\n" in path:
        return None
    try:
        old, new = _lines(before or b""), _lines(after)
    except UnicodeDecodeError:
        return None
    source = "/dev/null" if before is None else f"a/{path}\t"
    rows = difflib.unified_diff(old, new, source, f"b/{path}\t")
    return "".join(r if r.endswith("\n") else f"{r}\n\\ No newline at end of file\n" for r in rows)


def _lines(content: bytes) -> list[str]:
    *whole, rest = content.decode().split("\n")
    return [*(f"{line}\n" for line in whole), *filter(None, [rest])]
