"""Finds the places in C++ that a compiler, a dmlc check, a sanitizer or a debugger names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from checks.model.failures import NativeFrame
from checks.model.phrases import printable, shorten
from checks.outcomes.account import label

_LINES_SHOWN, _MOST_FRAMES, _LINE_LIMIT = 25, 60, 2000
_PLACE = re.compile(
    r"""(?<![\w./+@-])([\w./+@-]+\.(?:cc|cpp|cxx|cuh|cu|c|hpp|hh|hxx|h|inl|inc|ipp|tcc))"""
    r"""(?::|", line |\()(\d{1,9})\b"""
)
# In the stack of gdb or a sanitizer, and in dmlc's.
_SYMBOL = re.compile(r"^\s*#\d+\s+(?:0x\w+ in )?([^(]+)|\[bt\] \(\d+\) [^(]*\(([^(+]+)")
_SANITIZER = re.compile(
    r"(?:ERROR|WARNING): (\w+Sanitizer: [A-Za-z-]+(?: race)?)|(runtime error: .*)"
)
_FATAL = re.compile(r"(Check failed.*|Assertion .* failed.*)|what\(\):\s*(.*)")
_COMPILER_ERROR = re.compile(
    r"(?:fatal |catastrophic )?error(?: #[\w-]+)?: (.*)|((?:undefined reference|multiple def).*)"
)
_CONTEXT = re.compile(r"required (?:from|by)|requested here|expansion of macro|expanded from")
_OTHER_MESSAGE = re.compile(r": (?:fatal error|error|warning)\b")


@dataclass(frozen=True)
class NativeError:
    """An error of native code: its words, the report from its head, and the places in it."""

    words: str
    detail: str
    frames: tuple[NativeFrame, ...]
    is_sanitizers: bool = False


def _lines(text: str) -> list[str]:
    return [line[:_LINE_LIMIT] for line in text.splitlines()]


def _shown(lines: Iterable[str]) -> str:
    return printable("\n".join(shorten(line, 200) for line in list(lines)[:_LINES_SHOWN]))


def native_frames(text: str) -> tuple[NativeFrame, ...]:
    """Innermost first. MXNet rewrites a stack in Python's order when it raises an error."""
    lines, frames = _lines(text), []
    for line in lines[::-1] if "most recent call last" in text else lines:
        place, symbol = _PLACE.search(line), _SYMBOL.search(line)
        name = label((symbol[1] or symbol[2]).strip()) if symbol else ""
        if place or name:
            frames.append(
                NativeFrame(*((label(place[1]), int(place[2])) if place else ("", 0)), name)
            )
    return tuple(dict.fromkeys(frames))[:_MOST_FRAMES]


def fatal_error(log: str) -> NativeError | None:
    """What a process said as it died. A sanitizer's cause is at the head of its report."""
    lines = _lines(log)
    for pattern in (_SANITIZER, _FATAL):
        found = [(n, match) for n, line in enumerate(lines) if (match := pattern.search(line))]
        if found:
            # A failed check that was caught, or a sanitizer that carried on, may come earlier.
            start, match = found[-1]
            end = next((n for n in range(start, len(lines)) if _ends_report(lines[n])), len(lines))
            report = [line for line in lines[start:end] if line.strip()]
            frames = native_frames("\n".join(report))
            words = label(match[1] or match[2] or "an exception")
            return NativeError(words, _shown(report), frames, pattern is _SANITIZER)
    return None


def _ends_report(line: str) -> bool:
    return line.startswith(("Shadow bytes around", "Fatal Python error"))


def debugger_stack(log: str) -> str:
    """The frames above the interpreter's own."""
    _, stopped, rest = log.partition(" received signal ")
    frames = []
    for line in _lines(rest) if stopped else ():
        if line.startswith("#"):
            if re.search(r"ffi_call|libffi|_ctypes|\b_?Py[A-Z_]", line):
                break
            frames.append(re.sub(r"0x[0-9a-f]+ in ", "", line))
    return printable("\n".join(_fitted(frame) for frame in frames[:_LINES_SHOWN]))


def _fitted(frame: str) -> str:
    """A template's name can fill a screen, and the place comes after it."""
    return frame if len(frame) <= 240 else f"{frame[:120]} … {frame[-117:]}"


def compiler_error(log: str) -> NativeError | None:
    """The first error with a place. A template's user is named only in the lines around it."""
    lines = _lines(log)
    errors = [
        (n, said)
        for n, line in enumerate(lines)
        if (place := _PLACE.search(line)) and (said := _COMPILER_ERROR.search(line, place.end()))
    ]
    if not errors:
        return None
    first, said = errors[0]
    start = end = first
    while start and not _OTHER_MESSAGE.search(lines[start - 1]) and first - start < 200:
        start -= 1
    while end + 1 < len(lines) and not _OTHER_MESSAGE.search(lines[end + 1]) and end - first < 200:
        end += 1
    # gcc gives them above the error and clang below, where gcc's would belong to the next error.
    above = [
        n for n in range(start, first) if _CONTEXT.search(lines[n]) and "note:" not in lines[n]
    ]
    below = [
        n for n in range(first + 1, end + 1) if "note:" in lines[n] and _CONTEXT.search(lines[n])
    ]
    order = (first, *above, *below, *(n for n, _ in errors[1:_MOST_FRAMES]))
    frames = native_frames("\n".join(lines[n] for n in order))
    detail = _shown([*(lines[n] for n in above[-4:]), *lines[first : end + 1][:12]])
    return NativeError(label(said[1] or said[2] or "error"), detail, frames)
