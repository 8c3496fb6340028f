"""Hidden first lines by which the bot knows its comments again.

Only the first marker of a comment counts, and only if the bot's own account wrote that comment. A
maintainer may have added text above it.
"""

import re

SUMMARY, REPLY = "summary", "reply:"
# With a personal token, the bot's user may quote one of its comments.
_MARKER = re.compile(r"^(?![ \t]*>)(.*?)(<!-- kvbot:([\w:]+) -->)", re.MULTILINE)
_LONGEST_COMMENT = 65_536


def marked(key: str, text: str) -> str:
    return f"<!-- kvbot:{key} -->\n{text}"


def key_of(body: str) -> str | None:
    found = _MARKER.search(body)
    return found[3] if found else None


def has_marker(body: str) -> bool:
    """Whether it starts with one, as each comment does when the bot writes it."""
    found = _MARKER.match(body)
    return bool(found and not found[1])


def is_reply(body: str) -> bool:
    return (key_of(body) or "").startswith(REPLY)


def unmarked(body: str) -> str:
    found = _MARKER.search(body)
    return (body[found.end() :] if found else body).strip()


def rewritten(old: str, new: str) -> str:
    """The new body, below whatever was added above the old one's marker, if both fit."""
    found = _MARKER.search(old)
    whole = old[: found.start(2)] + new if found else new
    return whole if len(whole.encode(errors="replace")) <= _LONGEST_COMMENT else new
