"""Markdown in which text from code or logs stays text.

It cannot mention anyone, link anywhere, close a fence or a cell, or look like an HTML comment,
which is where the bot keeps its markers.
"""

import re
from collections.abc import Iterable

from checks.model.phrases import printable

_BREAK = "\u200b"
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&|~#$!]|^[-+=]|(?<=\d)[.)](?= |$)")
# What GitHub would turn into a mention, a reference or a link even when it is escaped.
_AUTOLINK = re.compile(r"@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d)", re.IGNORECASE)
CODE_SPAN = re.compile(r"`([^`]+)`")


def _inert(text: str) -> str:
    return printable(text).replace("<!--", f"<{_BREAK}!--")


def prose(message: str, in_table: bool = False) -> str:
    """One line of text in which only backticks have a meaning."""
    output = []
    for index, part in enumerate(CODE_SPAN.split(" ".join(_inert(message).split()))):
        if index % 2:
            output.append(f"`{part.replace('|', '¦') if in_table else part}`")
        else:
            escaped = _PUNCTUATION.sub(_escape, _AUTOLINK.sub(rf"\g<0>{_BREAK}", part))
            # Two spans that touched would read as one longer run of backticks.
            output.append(escaped or (_BREAK if output else ""))
    return "".join(output).removesuffix(_BREAK)


def _escape(found: re.Match[str]) -> str:
    # A number and a full stop start a list only at the start of a line.
    is_inline_number = found[0] in ".)" and not found.string[: found.start()].isdigit()
    return found[0] if is_inline_number else f"\\{found[0]}"


def fenced(text: str, language: str = "text") -> str:
    text = _inert(text)
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def is_verbatim(text: str) -> bool:
    """Whether `fenced` shows the text unchanged, as a suggestion must."""
    return _inert(text) == text


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def within(
    blocks: Iterable[str],
    limit: int,
    separator: str = "\n\n",
    noun: str = "more",
    left_out: int = 0,
) -> str:
    """Joins whole blocks up to a size in UTF-8 bytes, and counts the rest with the `left_out`."""
    kept, room = [], limit - 100
    for block in blocks:
        room -= len(block.encode()) + len(separator)
        if room < 0:
            left_out += 1
        else:
            kept.append(block)
    omitted = f"\n\n… and {left_out:,} {noun}, which `kvbot review` lists." if left_out else ""
    return separator.join(kept) + omitted
