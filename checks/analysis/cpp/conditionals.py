"""The arms of a C++ file's `#if`s, and which of them a change edits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from checks.change.diff import Change, ChangedFile

_COMMENT_OR_LITERAL = re.compile(
    rb"""//(?:\\\r?\n|.)*|/\*(?s:.*?)(?:\*/|\Z)|R"([^\s()\\]{0,16})\((?s:.*?)(?:\)\1"|\Z)"""
    rb"""|"(?:\\(?s:.)|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'"""
)
_DIRECTIVE = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*((?:el)?if(?:n?def)?|else|endif)\b((?:[\\\f]\r?\n|.)*)", re.M
)
_GUARD = re.compile(rb"#[ \t]*ifndef[ \t]+(\w++).*+\s++#[ \t]*define[ \t]+\1\b(?!\()")
_WORD = re.compile(rb"\w+|[-+*/&|<>:=!]+|\S")
_ON_CARDS = re.compile(r"CUDA|CUDNN|NCCL")
_DENIAL = re.compile(r"!(?!=)|== *0|\|\|")


@dataclass(frozen=True)
class Arm:
    """The `lines` between one conditional directive and the next of the same `#if`.

    All its `conditions` must hold for it to be compiled, outermost first. An include guard is none.
    """

    lines: range
    conditions: tuple[str, ...]

    @property
    def needs_cards(self) -> bool:
        return any(_ON_CARDS.search(c) and not _DENIAL.search(c) for c in self.conditions)


@dataclass
class _Open:
    """An `#if` whose `#endif` is yet to come."""

    outer: tuple[str, ...]
    tests: list[str]
    start: int = 0
    conditions: tuple[str, ...] = ()


class Conditionals:
    """One file as the preprocessor reads it. The parser cannot, where an `#if` cuts a statement."""

    def __init__(self, content: bytes) -> None:
        self._code = _COMMENT_OR_LITERAL.sub(_blanked, content)

    @cached_property
    def lines(self) -> list[list[bytes]]:
        """The words of each line, without its comments."""
        return [_WORD.findall(line) for line in self._code.split(b"\n")]

    @cached_property
    def directives(self) -> list[tuple[range, re.Match[bytes]]]:
        """Each conditional directive, with its lines."""
        found, line, position = [], 1, 0
        for match in _DIRECTIVE.finditer(self._code):
            line += self._code.count(b"\n", position, match.start())
            position = match.start()
            found.append((range(line, line + match[0].count(b"\n") + 1), match))
        return found

    @cached_property
    def arms(self) -> list[Arm]:
        """Inner ones first."""
        arms, stack = list[Arm](), list[_Open]()
        for lines, match in self.directives:
            word = match[1].decode()
            if word.startswith("if"):
                stack.append(_Open(stack[-1].conditions if stack else (), []))
                if len(stack) == 1 and self._is_guard(match):
                    continue
            elif not stack:
                continue
            current = stack[-1]
            if current.conditions and current.start:
                arms.append(Arm(range(current.start, lines.start), current.conditions))
            if word == "endif":
                stack.pop()
                continue
            own = [] if word == "else" else [_test(word, match[2])]
            current.conditions = (*current.outer, *map(_denied, current.tests), *own) or ("0",)
            current.start = lines.stop
            current.tests += own
        return arms

    def arm_at(self, line: int) -> Arm | None:
        return self._by_line.get(line)

    def arm_before(self, line: int) -> Arm | None:
        """That of the gap above a line, where other lines were deleted."""
        return next((arm for arm in self.arms if arm.lines.start <= line <= arm.lines.stop), None)

    @cached_property
    def _by_line(self) -> dict[int, Arm]:
        return {line: arm for arm in reversed(self.arms) for line in arm.lines}

    def _is_guard(self, match: re.Match[bytes]) -> bool:
        is_first = match is self.directives[0][1]
        return is_first and bool(_GUARD.match(self._code, self._code.index(b"#", match.start())))


def stands_alone(header: bytes) -> bool:
    """Whether it guards against a second inclusion, as none does that is part of a statement."""
    return b"#pragma once" in header or bool(_GUARD.search(header))


def changed_code(change: Change, file: ChangedFile) -> dict[Arm | None, list[int]]:
    """The lines of the head whose code changed, by their arm. For a deletion, the line below."""
    before = Conditionals(change.base.read(file.old_path or "") or b"")
    now = Conditionals(change.head.read(file.path) or b"")

    def edits(old: range, new: range) -> Iterator[tuple[Arm | None, int]]:
        was, has = (
            before.lines[old.start - 1 : old.stop - 1],
            now.lines[new.start - 1 : new.stop - 1],
        )
        if list(chain(*was)) == list(chain(*has)):
            return
        yield from ((now.arm_at(line), line) for line, code in zip(new, has, strict=False) if code)
        if not any(has):
            yield now.arm_before(new.start), new.start

    found: dict[Arm | None, list[int]] = {}
    for hunk in change.hunks(file):
        for arm, line in edits(hunk.old, hunk.new):
            found.setdefault(arm, []).append(line)
    return found


def _blanked(match: re.Match[bytes]) -> bytes:
    """A directive goes on through a comment's line ends, and none starts within a string."""
    if match[0].startswith(b"/"):
        return b" " + b"\f\n" * match[0].count(b"\n")
    return match[0].replace(b"#", b"$")


def _test(word: str, rest: bytes) -> str:
    written = " ".join(rest.decode(errors="replace").replace("\\", " ").split())
    if word.endswith("ndef"):
        return f"!defined({written})"
    return f"defined({written})" if word.endswith("def") else written


def _denied(test: str) -> str:
    if re.fullmatch(r"!?\w+(\(\w+\))?", test):
        return test[1:] if test.startswith("!") else f"!{test}"
    return f"!({test})"
