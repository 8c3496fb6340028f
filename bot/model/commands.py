"""Reads `/rerun-kvtests` out of a comment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from checks.phrases import code
from checks.stored import Stored

COMMAND = "/rerun-kvtests"
USAGE = f"{COMMAND} [sha] [failed | CELL-GLOB...]"
_SHA = re.compile(r"[0-9a-f]{7,40}")
_GLOB = re.compile(r"(?=.*[/*?])[\w/*?.+!\[\]-]{1,200}", re.ASCII)
_MAX_GLOBS = 30


@dataclass(frozen=True)
class Rerun(Stored):
    """The arguments of a request to run the tests again.

    `problem` says what is wrong with them, if anything. `comment_id` is set on a run's own, to say
    which comment asked for it.
    """

    sha: str | None = None
    failed_only: bool = False
    globs: tuple[str, ...] = ()
    problem: str | None = None
    comment_id: int | None = None


def parse_command(comment: str) -> Rerun | None:
    """The first line that starts with the command, outside quotes, lists and code."""
    if COMMAND not in comment.lower():
        return None
    for line in _own_lines(comment):
        words = line.lower().split()
        if words[:1] == [COMMAND]:
            return _parse_arguments([word.strip("`") for word in words[1:]])
    return None


def _own_lines(comment: str) -> Iterator[str]:
    # Emphasis is off because the stars of two globs would pair up.
    tokens = MarkdownIt("commonmark").disable(["emphasis", "link", "image"]).parse(comment)
    depth = 0
    for token in tokens:
        if token.type == "html_block":
            depth = _depth_after(token.content, depth)
        elif token.type == "inline" and token.level == 1:
            text = ""
            for child in token.children or ():
                if child.type in ("softbreak", "hardbreak"):
                    text += "\n"
                elif child.type == "html_inline":
                    depth = _depth_after(child.content, depth)
                    text += child.content.replace("\n", " ")
                elif not depth:
                    text += f"`{child.content}`" if child.type == "code_inline" else child.content
            yield from text.split("\n")


def _depth_after(html: str, depth: int) -> int:
    """How many quoting or code elements are open after some HTML."""
    for closing in re.findall(r"<(/?)(?:code|pre|blockquote|q)\b", html, re.IGNORECASE):
        depth = max(0, depth + (-1 if closing else 1))
    return depth


def _parse_arguments(words: list[str]) -> Rerun:
    shas = [word for word in words if _SHA.fullmatch(word)]
    globs = [word for word in words if _GLOB.fullmatch(word)]
    failed_only = "failed" in words
    if unknown := [word for word in words if word not in {*shas, *globs, "failed"}]:
        what = "a commit (7 to 40 hex digits), `failed` or a cell pattern such as `dist/*`"
        return Rerun(problem=f"{code(unknown[0], 60)} is not {what}.")
    if len(shas) > 1:
        return Rerun(problem="Name one commit at most.")
    if failed_only and globs:
        return Rerun(problem="Use either `failed` or cell patterns, not both.")
    if len(globs) > _MAX_GLOBS:
        return Rerun(problem=f"Name {_MAX_GLOBS} cell patterns at most.")
    return Rerun(shas[0] if shas else None, failed_only, tuple(globs))
