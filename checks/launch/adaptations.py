"""The few edits to a checkout that let it load on a library that was built from other C++."""

from collections.abc import Iterator
from dataclasses import dataclass

from checks.mxnet.facts import NUMPY_REGISTRIES, RENAMED_ENTRY_POINTS

_OLD_NAMES = f"""
for _old in {RENAMED_ENTRY_POINTS}:
    if not hasattr(_LIB, _old) and hasattr(_LIB, _old.replace("Ex", "")):
        setattr(_LIB, _old, getattr(_LIB, _old.replace("Ex", "")))
"""
_STAND_INS = """
import ctypes, os, sys, traceback

def is_starting():
    frames = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
    names = {{code.co_name for code in frames if code.co_filename.startswith(package)}}
    return bool(names & {{"<module>", "_init_kvstore_server_module"}}) and "run" not in names

def find(library, name, really_find=ctypes.CDLL.__getattr__):
    def stand_in(*arguments):
        return 0 if is_starting() else really_find(library, name)(*arguments)

    try:
        return really_find(library, name)
    except AttributeError:
        if name in {names!r} and is_starting():
            return stand_in
        raise

package = os.path.dirname(path) + os.sep
ctypes.CDLL.__getattr__ = find
"""


@dataclass(frozen=True)
class Adaptation:
    """How a checkout differs from its commit.

    If it is `overlaid`, only the commit's `kvstore` package replaces the wheel's Python. One that
    is `between_releases` lacks the numpy registries, and has renamed C functions mapped. The C
    functions of `stand_ins` do nothing while MXNet is imported, and are as missing as ever after.
    `callers` are the files that call one.
    """

    overlaid: bool = False
    between_releases: bool = False
    stand_ins: tuple[str, ...] = ()
    callers: tuple[str, ...] = ()

    @property
    def files(self) -> Iterator[str]:
        """Those that it edits, within the package."""
        if self.between_releases:
            yield from (*NUMPY_REGISTRIES, "base.py")
        if self.stand_ins:
            yield "libinfo.py"

    def edited(self, file: str, content: bytes) -> bytes:
        if file == "base.py":
            return content + _OLD_NAMES.encode()
        if file == "libinfo.py":
            # MXNet imports this file before it loads its library.
            program = _STAND_INS.format(names=self.stand_ins)
            return content + f"\nexec({program!r}, {{'path': __file__}})\n".encode()
        return b""
