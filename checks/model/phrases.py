"""Small pieces of the bot's sentences."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence

# Tells the user what is being done.
Progress = Callable[[str], None]

# Control characters, lone surrogates from undecodable paths, and text-direction overrides.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029\u202a-\u202e\u2066-\u2069]"
)
_ACTIONS_COMMAND = re.compile(r"^[^\S\n]*::|##\[", re.MULTILINE)
_CAUSE = re.compile(
    r"\b(?:error|ERROR|fatal|\w+Error|Exception):|^CMake Error|: (?:command )?not found$"
    r"|undefined reference|multiple definition|cannot find -l|No rule to make|No such file or dir"
    r"|Permission denied|Read-only file system|No space left|Killed signal"
)
# Warnings, source code that a traceback quotes, and a tool's own word that something in it failed.
_NO_CAUSE = re.compile(
    r"(?i:warning:)|^(?:raise|except|--) |^g?make(?:\[\d+\])?: (?:\*\*\* \[|Leaving)"
    r"|^ninja: build stopped|^collect2:"
)


def printable(text: str) -> str:
    """Make text safe to encode and to show in a terminal."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def for_terminal(text: str) -> str:
    """Printable, and with nothing that a GitHub Actions runner would take for a command."""
    return _ACTIONS_COMMAND.sub(lambda found: f"{found[0][:-1]} {found[0][-1]}", printable(text))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def code(text: object, limit: int = 200) -> str:
    """Quote untrusted text as one code span of a message."""
    one_line = " ".join(str(text).replace("`", "'").split())
    return f"`{shorten(printable(one_line), limit) or ' '}`"


def cause_in(output: str) -> str:
    """The line of a program's output that says why it failed. The last is seldom the one."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    for index, line in enumerate(lines):
        if _CAUSE.search(line[:1000]) and not _NO_CAUSE.search(line[:1000]):
            return " ".join(lines[index : index + 1 + line.endswith(":")])
    return next((line for line in reversed(lines) if not _NO_CAUSE.search(line[:1000])), "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size:
            return count(round(seconds / size), unit)
    return count(round(seconds), "second")


def listing(items: Sequence[str], limit: int = 5, last: str = "and") -> str:
    """Join items as 'a, b and c', or as 'a, b and 7 more'."""
    shown = list(items) if len(items) <= limit else [*items[:limit], f"{len(items) - limit} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    matches = difflib.get_close_matches(word, sorted(known), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    match = nearest(word, known)
    return f" Did you mean {code(match)}?" if match else ""
