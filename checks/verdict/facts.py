"""What a cell's judgement depends on, apart from its attempts."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from checks.analysis.scope import Scope, is_test_path
from checks.model.cells import Cell, Driver, needs_gpu
from checks.model.failures import Failure
from checks.model.findings import SLOWDOWN, Level
from checks.model.phrases import code
from checks.outcomes.attempt import Attempt
from checks.plan.cells import tests_named
from checks.plan.impact import Breadth, Impact
from checks.verdict.losses import function_of
from checks.verdict.renames import Forebear

# Neither a race nor another library explains these.
PYTHON_ERRORS = (
    *("TypeError", "NameError", "UnboundLocalError", "AttributeError"),
    *("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError"),
)
_NEEDS_A_CARD = re.compile(r"\b(gpu|cuda|nccl)|USE_CUDA", re.IGNORECASE)
_NEEDS_CUDA = re.compile(r"\bcuda", re.IGNORECASE)
_UNDEFINED = re.compile(r"undefined symbol: (\w+)", re.ASCII)
_NO_MODULE = re.compile(r"No module named '(\w+)'")
# MXNet makes a function for each operator that its library has.
_NO_OPERATOR = re.compile(r"module 'mxnet\.(ndarray|symbol|numpy)[\w.]*' has no attribute")


@dataclass(frozen=True)
class Stakes:
    """How much one cell matters to a change.

    One that `may_be_absent` is a backend's that the change does not touch, or a guess at what the
    tree has. `quarantine` gives the test that each entry names in this cell, where an empty one
    stands for all of it.
    """

    is_required: bool = True
    may_be_absent: bool = False
    quarantine: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, scope: Scope, cell: Cell) -> Self:
        config = scope.config
        only_warns = cell.driver is Driver.BENCH and config.rules.get(SLOWDOWN) != Level.ERROR
        has_check = config.gpu.check or not needs_gpu(cell.id)
        is_others_backend = bool(cell.backend) and not any(
            str(cell.backend) in file.path for file in scope.python
        )
        return cls(
            has_check and not only_warns and not cell.is_aimed,
            cell.is_guessed or is_others_backend,
            tests_named(cell.id, config.tests.quarantine),
        )

    @property
    def is_all_quarantined(self) -> bool:
        return "" in self.quarantine.values()


@dataclass(frozen=True)
class Shortfall:
    """What the MXNet that cells run on lacks of the change.

    `unbuilt` are changed native files that its library does not hold. An `overlaid` package is the
    wheel's, with only `kvstore` from the change. `c_api` is the head's header of C functions.
    `other_wheel` is the version of a wheel that stands in for C++ which it was not built from.
    `stand_ins` are the C functions without which the tree would not even load on it.
    `base_wheel` is like `other_wheel`, where only the head has a library of its own.
    """

    unbuilt: Sequence[str] = ()
    is_built: bool = False
    overlaid: bool = False
    c_api: bytes = b""
    other_wheel: str = ""
    stand_ins: Sequence[str] = ()
    callers_of_stand_ins: Sequence[str] = ()
    base_wheel: str = ""

    def needs_stand_in(self, failure: Failure) -> bool:
        lacking = _UNDEFINED.search(failure.error)
        return lacking is not None and lacking[1] in self.stand_ins

    def doubt(self, cell: Cell, failure: Failure) -> str:
        """Why a failure would be no evidence against the change, if it would not."""
        if any(self._is_missed(cell, path) for path in self.unbuilt):
            return "it ran on a library without this change's C++"
        if self.overlaid and failure.error_type != "AssertionError":
            return "it ran on the wheel's Python, of which only `kvstore` was replaced"
        lacking = None if self.is_built else _UNDEFINED.search(failure.error)
        if lacking and (f" {lacking[1]}(".encode() in self.c_api or lacking[1] in self.stand_ins):
            return f"the library lacks {code(lacking[1])}, which the checkout's C++ has"
        about_cards = _NEEDS_CUDA if cell.topology else _NEEDS_A_CARD
        asks_for_device = failure.error_type == "AssertionError" and "device_type" in failure.detail
        if cell.emulated and (asks_for_device or about_cards.search(failure.error_pattern)):
            return "there was no GPU to run it on, and this error is about the emulated ones"
        return ""

    def doubt_of_new_test(self, cell: Cell) -> str:
        """A test that has never passed on a stand-in may need the real thing."""
        if cell.emulated:
            return "there was no GPU to run it on, and a new or edited test may need real cards"
        if self.other_wheel:
            return (
                f"the test is new or edited, and ran on the library of MXNet's {self.other_wheel} "
                "wheel, which was built from other C++ than this tree's. Set `build.command`, or "
                "give a library that is already built"
            )
        return ""

    def _is_missed(self, cell: Cell, path: str) -> bool:
        """No build puts a C++ test in the library, and no cell on CPUs runs a kernel."""
        is_kernel = path.endswith((".cu", ".cuh")) and not cell.gpus
        return not (self.is_built and (is_kernel or is_test_path(path)))


@dataclass(frozen=True)
class Facts:
    """All that is known of one cell without running it. The defaults assume the worst.

    `was_red` says that its base failed in the previous review. `confirmed_in` names a cell that
    has confirmed the cause of some failures, if any has. `written` are the functions of its file
    that the change adds or edits. `lacking` says why the runtime has no module of some name for the
    file that imports it, unless that is the change's doing. `forebears` are by the function of its
    file that is renamed or moved. `edited_code` are the changed files of the code under test.
    """

    stakes: Stakes = Stakes()
    impact: Impact = field(default=Impact((), frozenset(), Breadth.ANYTHING, edits_tests=True))
    shortfall: Shortfall = Shortfall()
    was_red: bool = False
    confirmed_in: Callable[[tuple[Failure, ...]], str] = lambda failures: ""
    written: frozenset[str] = frozenset()
    lacking: Callable[[str, str], str] = lambda module, importer: ""
    forebears: Mapping[str, Forebear] = field(default_factory=dict)
    edited_code: frozenset[str] = frozenset()

    def doubt(self, cell: Cell, failure: Failure, head: Attempt, base: Attempt | None) -> str:
        """Why a failure would be no evidence against the change, however often it repeats."""
        if doubt := self.shortfall.doubt(cell, failure):
            return doubt
        if cell.is_guessed and base is None:
            return (
                "it tests something new by a guess at what that promises. Describe it under "
                "`[stores]` or `[compressions]` in the base branch's `.kvbot.toml`"
            )
        if failure.error_type == "ModuleNotFoundError" and (m := _NO_MODULE.search(failure.error)):
            return self.lacking(m[1], failure.frames[-1][0] if failure.frames else cell.file)
        if doubt := self._doubt_of_library(failure, head):
            return doubt
        if self._is_plain_python(failure) or _held_at_base(cell, failure, head, base):
            return ""
        is_new = self._is_in_new_test(cell, failure.test, base)
        return self.shortfall.doubt_of_new_test(cell) if is_new else ""

    def _doubt_of_library(self, failure: Failure, head: Attempt) -> str:
        shortfall, last = self.shortfall, failure.frames[-1][0] if failure.frames else ""
        is_slip = failure.error_type in PYTHON_ERRORS
        if not head.loaded and not is_slip and last in shortfall.callers_of_stand_ins:
            return "it failed at import, in a file that calls a C function which the library lacks"
        if shortfall.base_wheel and not self._is_plain_python(failure):
            return (
                f"the base ran on the library of MXNet's {shortfall.base_wheel} wheel, which was "
                "built from other C++ than the base's. Give the base's library too"
            )
        return ""

    def _is_plain_python(self, failure: Failure) -> bool:
        if failure.native or failure.signal or _NO_OPERATOR.search(failure.error):
            return False
        is_in_edit = bool(failure.frames) and failure.frames[-1][0] in self.edited_code
        is_raised_by_edit = is_in_edit and failure.error_type not in ("", "MXNetError")
        return is_raised_by_edit or failure.error_type in PYTHON_ERRORS

    def _is_in_new_test(self, cell: Cell, test: str, base: Attempt | None) -> bool:
        """Also through a new parameter, or a helper where nothing but tests has changed."""
        impact = self.impact
        if cell.driver is Driver.COMMAND:
            return impact.edits_tests
        if not (cell.file and impact.edits_tests):
            return False
        if base is None or function_of(test) in self.written:
            return True
        is_new_case = cell.driver is Driver.PYTEST and "[" in test and test not in base.passed
        return is_new_case or (impact.breadth is Breadth.BODIES and not impact.functions)


def _held_at_base(cell: Cell, failure: Failure, head: Attempt, base: Attempt | None) -> bool:
    """Whether the base gets past the assertions that the test failed in, on the same stand-in."""
    if base is None or (cell.driver is Driver.PYTEST and failure.test not in base.passed):
        return False
    lines = {line for path, line in failure.frames if path == cell.file}
    failed = {(a.function, a.digest) for a in head.assertions if a.line in lines}
    return bool(failed) and failed <= {(a.function, a.digest) for a in base.assertions if a.held}
