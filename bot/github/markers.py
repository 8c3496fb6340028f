"""Hidden first lines by which the bot knows its comments again.

A marker counts only at the very start of a comment that the bot's own account wrote.
"""

import re

SUMMARY = "summary"
_MARKER = re.compile(r"<!-- kvbot:([\w:]+) -->")


def marked(key: str, text: str) -> str:
    return f"<!-- kvbot:{key} -->\n{text}"


def key_of(body: str) -> str | None:
    found = _MARKER.match(body)
    return found[1] if found else None


def has_marker(body: str) -> bool:
    return key_of(body) is not None


def unmarked(body: str) -> str:
    return _MARKER.sub("", body, count=1).strip()
