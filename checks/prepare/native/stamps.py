"""Stamps: strings that a source leaves in whatever it is compiled into.

They go to the `.comment` section, which is never loaded, so they cost nothing when the library runs
and `strip` keeps them. Every source of a build has one, which names its path and its version. So
does each arm of an `#if` that the change edits.
"""

import mmap
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from checks.analysis.cpp.conditionals import Arm, Conditionals, stands_alone
from checks.host.cache import digest

# Builds that were stamped in another way are not used.
FORMAT = 1
_UNITS = (".c", ".cc", ".cpp", ".cxx", ".cu")
SUFFIXES = (*_UNITS, ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".tcc")
_STAMP = re.compile(rb"kvbot-stamp:([0-9a-f]{16}):(\w{1,16})")
_ON_THE_HOST = "#if defined(__ELF__) && !defined(__CUDA_ARCH__) && !defined(__ASSEMBLER__)"
# The key of a path, and the version of that file or the name of an arm in it.
Stamp = tuple[str, str]


def key_of(path: str) -> str:
    return digest(path)[:16]


def version_of(object_id: str) -> str:
    return object_id[:16]


def name_of(arm: Arm | None) -> str:
    """No arm stands for the lines outside all of them."""
    return f"line{arm.lines.start if arm else 0}"


def stamped(path: str, content: bytes, object_id: str) -> bytes:
    return content + f"\n\n{_leaving(path, content, version_of(object_id))}".encode()


def with_arms_stamped(path: str, content: bytes, arms: Collection[Arm], aloud: bool) -> bytes:
    """An arm may be in the middle of anything, so it only defines a macro for the file's end.

    `#line` keeps the numbers. `aloud` has the compiler print the stamps, that of the whole file
    too, for a command that makes no object.
    """
    say = _saying if aloud else _leaving
    lines, ending = content.split(b"\n"), [say(path, content, name_of(None))] if aloud else []
    starting = {arm.lines.start: arm for arm in arms}
    for directive, _ in Conditionals(content).directives if arms else ():
        added = f"\n#line {directive.stop}"
        if arm := starting.get(directive.stop):
            macro = f"KVBOT_{key_of(path)}_{name_of(arm)}"
            added = f"\n#define {macro}{added}"
            ending.append(f"#ifdef {macro}\n{say(path, content, name_of(arm))}#endif\n")
        lines[directive.stop - 2] += added.encode()
    return b"\n".join((*lines, b"", "".join(ending).encode()))


def stamps_in(data: bytes | mmap.mmap) -> set[Stamp]:
    return {(key.decode(), name.decode()) for key, name in _STAMP.findall(data)}


def stamps_of(files: Iterable[Path]) -> set[Stamp]:
    """Only what is compiled counts, and not a copy of a source."""
    found = set[Stamp]()
    for file in files:
        with file.open("rb") as opened:
            if opened.read(4) == b"\x7fELF":
                with mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    found |= stamps_in(data)
    return found


def by_path(found: Collection[Stamp], paths: Iterable[str]) -> tuple[set[Stamp], set[Stamp]]:
    """The stamps of files and those of arms, each with its path in place of the key."""
    known = {key_of(path): path for path in paths}
    own = {(known[key], name) for key, name in found if key in known}
    arms = {(path, name) for path, name in own if name.startswith("line")}
    return own - arms, arms


def _leaving(path: str, content: bytes, name: str) -> str:
    """`#ident` fits in the middle of a class or a list too, but clang ignores it."""
    stamp = f"kvbot-stamp:{key_of(path)}:{name}"
    is_at_top = path.endswith(_UNITS) or stands_alone(content)
    code = f'__asm__(".ident \\"{stamp}\\"");' if is_at_top else f'#ident "{stamp}"'
    return f"{_ON_THE_HOST}\n{code}\n#endif\n"


def _saying(path: str, content: bytes, name: str) -> str:
    return f'#pragma message("kvbot-stamp:{key_of(path)}:{name}")\n'
