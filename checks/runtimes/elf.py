"""What a library's file says about itself. The file is untrusted, and is never loaded here."""

import mmap
import os
import posixpath
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

# All of it is read into memory.
MAX_DEBUG_BYTES = 2**30
# The lines of one take seconds to read, and a header may be in hundreds.
_MAX_UNITS = 20


def _header(path: Path) -> Any:
    """None for a file that is no ELF file."""
    with path.open("rb") as file, suppress(Exception):
        return ELFFile(file).header
    return None


def why_unusable(path: Path) -> str:
    """Completes "the library ...", or is empty for one that this machine could load."""
    if (header := _header(path)) is None:
        return "is not a Linux shared library, or is cut short"
    if header.e_machine != "EM_X86_64":
        return f"is for {str(header.e_machine).removeprefix('EM_').lower()}, and not for x86-64"
    if header.e_type != "ET_DYN":
        return "is not a shared library"
    is_whole = header.e_shoff + header.e_shnum * header.e_shentsize <= path.stat().st_size
    return "" if is_whole else "is cut short"


def needed_libraries(path: Path) -> list[str]:
    # pyelftools has no one error for a damaged file.
    with suppress(Exception), path.open("rb") as file:
        segments: Any = ELFFile(file).iter_segments("PT_DYNAMIC")
        return [tag.needed for segment in segments for tag in segment.iter_tags("DT_NEEDED")]
    return []


def drop_executable_stack(path: Path) -> None:
    """Old wheels ask for one that they never use, and glibc 2.41 refuses to load them for it."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        asking = [
            (elf.header.e_phoff + index * elf.header.e_phentsize, segment["p_flags"])
            for index, segment in enumerate(elf.iter_segments())
            if segment["p_type"] == "PT_GNU_STACK" and segment["p_flags"] & P_FLAGS.PF_X
        ]
    for offset, flags in asking:
        # In a copy, since the file may be in use, or linked to the installer's cache.
        with Path(shutil.copy(path, f"{path}.new")).open("r+b") as copy:
            copy.seek(offset + 4)
            copy.write((flags & ~P_FLAGS.PF_X).to_bytes(4, "little"))
        Path(copy.name).replace(path)


def symbol_names(path: Path) -> bytes:
    """Those that it exports or imports, each ended by a zero byte."""
    with suppress(Exception), path.open("rb") as file:
        section: Any = ELFFile(file).get_section_by_name(".dynstr")
        return bytes(section.data())
    return b""


def has_no_servers(library: Path) -> bool:
    """Whether it was built without distributed stores, and so holds the factory's complaint."""
    with suppress(OSError, ValueError):
        return _holds_complaint(library, library.stat().st_mtime_ns)
    return False


@lru_cache(maxsize=8)
def _holds_complaint(library: Path, modified: int) -> bool:
    with library.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return content.find(b"compile with USE_DIST_KVSTORE=1 to use ") >= 0


def debug_sources(path: Path) -> set[str]:
    """The source files that its debug information names, as the compiler saw their paths."""
    with suppress(Exception), path.open("rb") as file:
        if dwarf := _debug_information(file):
            return {name for unit in dwarf.iter_CUs() for name in _files_of(dwarf, unit)}
    return set()


def debug_lines(path: Path, is_wanted: Callable[[str], bool]) -> set[int]:
    """The lines of one source that code was made from, in the first units that have the source."""
    lines = set[int]()
    with suppress(Exception), path.open("rb") as file:
        dwarf = _debug_information(file)
        tables = (
            (dwarf.line_program_for_CU(unit), numbers)
            for unit in (dwarf.iter_CUs() if dwarf else ())
            if (numbers := {n for n, name in enumerate(_files_of(dwarf, unit)) if is_wanted(name)})
        )
        for table, numbers in islice(tables, _MAX_UNITS):
            first = 1 if table.header.version < 5 else 0
            rows = (entry.state for entry in table.get_entries() if entry.state)
            lines |= {row.line for row in rows if row.file - first in numbers}
    return lines


def _debug_information(file: BinaryIO) -> Any:
    elf = ELFFile(file)
    sections = (s for s in elf.iter_sections() if s.name.startswith((".debug", ".zdebug")))
    if 0 < sum(section.data_size for section in sections) <= MAX_DEBUG_BYTES:
        return elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
    return None


def _files_of(dwarf: Any, unit: Any) -> Iterator[str]:
    if (table := dwarf.line_program_for_CU(unit)) is None:
        return
    top = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    folders = list(table["include_directory"])
    # Before version 5, the table leaves out its first folder, which is the compiler's own.
    if table.header.version < 5:
        folders.insert(0, b"")
    for entry in table["file_entry"]:
        path = posixpath.join(top.value if top else b"", folders[entry.dir_index], entry.name)
        yield os.fsdecode(posixpath.normpath(path))
