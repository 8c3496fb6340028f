"""A failed test, and the places that led to it."""

from dataclasses import dataclass

from checks.model import upgrades
from checks.model.stored import Stored


@dataclass(frozen=True)
class NativeFrame:
    """A place in C++ that an error or a stack names, as far as it does.

    `path` is as the compiler knew it. `symbol` is the function, mangled or not.
    """

    path: str = ""
    line: int = 0
    symbol: str = ""


@dataclass(frozen=True)
class Failure(Stored):
    """One failed test.

    Two failures with equal signatures are the same failure. `frames` are the places in the checkout
    that led to it, outermost first, and `operations` the kvstore methods that the test had called.
    `error_pattern` is the error without the parts that vary from run to run. `native` are the
    places in C++, innermost first, and `signal` is the one that a faulty process died of.
    `regressions` are bodies of tests that may fail in the same way, the plainest first. `role`
    names the process that it happened in.
    """

    test: str
    error: str
    signature: str
    path: str | None = None
    line: int | None = None
    detail: str = ""
    statement: str = ""
    rank: int | None = None
    seed: int | None = None
    frames: tuple[tuple[str, int], ...] = ()
    operations: tuple[str, ...] = ()
    error_type: str = ""
    error_pattern: str = ""
    native: tuple[NativeFrame, ...] = ()
    signal: int = 0
    regressions: tuple[str, ...] = ()
    role: str = ""

    upgraded = staticmethod(upgrades.failure)
