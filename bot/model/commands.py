"""The commands that people write in comments, and how they are read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from checks.model.findings import FINDING_ID_LENGTH
from checks.model.phrases import code, listing, nearest, printable, shorten
from checks.model.stored import Stored

COMMAND = "/rerun-kvtests"
USAGE = f"{COMMAND} [sha] [failed | CELL-GLOB[::TEST]...]"
PREFIX = "/kvbot"
REVIEW, TESTS, GPU = "kvstore/review", "kvstore/tests", "kvstore/gpu"
# It stands for the user's own words in a line to paste.
REASON = "REASON"
_FINDING_ID = re.compile(rf"[0-9a-f]{{{FINDING_ID_LENGTH}}}")
_LONGEST_REASON = 300
_SHA = re.compile(r"[0-9a-f]{7,40}")
_GLOB = re.compile(r"(?=[^:]*[/*?])[\w/*?.+!\[\]-]{1,200}(::[\w:.\[\]-]{1,200})?", re.ASCII)
_MAX_GLOBS = 30


class Verb(StrEnum):
    """The word that follows `/kvbot`."""

    OVERRIDE = "override"
    DISMISS = "dismiss"
    HELP = "help"


@dataclass(frozen=True)
class Command:
    """One row of the help: how a command is written, who may use it, and what it does."""

    usage: str
    who: str
    effect: str


COMMANDS = {
    COMMAND: Command(
        USAGE,
        "Maintainers, and the author of an approved commit",
        "Runs the tests again. With a sha, it approves that commit",
    ),
    f"{PREFIX} {Verb.OVERRIDE}": Command(
        f"{PREFIX} {Verb.OVERRIDE} CHECK SHA {REASON}",
        "Maintainers",
        "Waives one check of that commit, until the next push",
    ),
    f"{PREFIX} {Verb.DISMISS}": Command(
        f"{PREFIX} {Verb.DISMISS} [ID] {REASON}",
        "Maintainers, and the author for a warning",
        "Turns a finding into a note. Reply to its comment, or give its id",
    ),
    f"{PREFIX} {Verb.HELP}": Command(f"{PREFIX} {Verb.HELP}", "Anyone", "Shows this table"),
}


def help_table() -> str:
    """As Markdown, for the reply and for the docs."""
    rows = (
        "| " + " | ".join((f"`{c.usage}`".replace("|", r"\|"), c.who, c.effect)) + " |"
        for c in COMMANDS.values()
    )
    return "\n".join(("| Command | Who may use it | Effect |", "|---|---|---|", *rows))


@dataclass(frozen=True)
class BotCommand(Stored):
    """A `/kvbot` command. `subject` is the name of a check, or the id of a finding.

    `problem` says what is wrong with it, if anything. An unknown command has no `verb`.
    """

    verb: Verb | None
    subject: str = ""
    sha: str = ""
    reason: str = ""
    problem: str = ""

    @property
    def usage(self) -> str:
        return COMMANDS[f"{PREFIX} {self.verb}"].usage if self.verb else ""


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


def parse_rerun(comment: str) -> Rerun | None:
    """The first line that starts with the command, outside quotes, lists and code."""
    words = _words_after(COMMAND, comment)
    return None if words is None else _parse_arguments(list(map(_bare, words)))


def parse_bot_command(comment: str) -> BotCommand | None:
    """Found as `parse_rerun` finds its own."""
    words = _words_after(PREFIX, comment)
    if words is None:
        return None
    verb, *rest = words or [Verb.HELP]
    match _bare(verb):
        case Verb.HELP:
            return BotCommand(Verb.HELP)
        case Verb.OVERRIDE:
            return _parse_override(rest)
        case Verb.DISMISS:
            has_id = rest and _FINDING_ID.fullmatch(_bare(rest[0]))
            return _reasoned(Verb.DISMISS, _bare(rest.pop(0)) if has_id else "", "", rest)
    names = {name.removeprefix(f"{PREFIX} ").lstrip("/"): name for name in COMMANDS}
    meant = names[nearest(_bare(verb)[:60], names, cutoff=0) or Verb.HELP]
    unknown = f"There is no command {code(f'{PREFIX} {verb}', 60)}."
    return BotCommand(None, problem=f"{unknown} The nearest is {code(COMMANDS[meant].usage)}.")


def override_line(check: str, head: str) -> str:
    return f"{PREFIX} {Verb.OVERRIDE} {check} {head} {REASON}"


def _parse_override(words: list[str]) -> BotCommand:
    name, sha = [*map(_bare, words[:2]), "", ""][:2]
    checks = (REVIEW, TESTS, GPU)
    check = next((each for each in checks if name in (each, each.partition("/")[2])), None)
    if check is None:
        known = listing([code(each) for each in checks], last="or")
        return BotCommand(Verb.OVERRIDE, problem=f"Name the check first: {known}.")
    if not _SHA.fullmatch(sha):
        problem = "Name the commit after the check, so that this cannot cover a later push."
        return BotCommand(Verb.OVERRIDE, problem=problem)
    return _reasoned(Verb.OVERRIDE, check, sha, words[2:])


def _reasoned(verb: Verb, subject: str, sha: str, words: list[str]) -> BotCommand:
    reason = shorten(printable(" ".join(words)), _LONGEST_REASON)
    is_missing = reason in ("", REASON)
    problem = "Give a reason in your own words, on the same line." if is_missing else ""
    return BotCommand(verb, subject, sha, reason, problem)


def _bare(word: str) -> str:
    return word.lower().strip("`")


def _words_after(command: str, comment: str) -> list[str] | None:
    for line in _own_lines(comment) if command in comment.lower() else ():
        first, *others = line.split() or [""]
        if first.lower() == command:
            return others
    return None


def _own_lines(comment: str) -> Iterator[str]:
    # Imported here, as every command reads the settings, which import this module.
    from markdown_it import MarkdownIt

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
