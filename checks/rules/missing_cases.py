"""The test that a change to kvstore's C++ lacks: which case it should run, and in which file."""

import re
from dataclasses import dataclass, replace

from checks.analysis.cpp.cases import StoreCase
from checks.analysis.cpp.changed import MAX_FUNCTIONS, ChangedFunction, changed_functions
from checks.analysis.scope import NATIVE_SUFFIXES, is_test_path
from checks.analysis.subject import Subject
from checks.analysis.usage.cases import changed_extents
from checks.model.behaviours import DENSE, Behaviour, Data
from checks.model.phrases import code
from checks.mxnet.facts import OPERATION_METHODS, USE_TREE
from checks.plan.homes import home_for_store

_VERBS = {
    **{"push": "pushes", "pull": "pulls", "init": "initialises", "broadcast": "broadcasts"},
    **{"pushpull": "calls `pushpull` with", "row_sparse_pull": "calls `row_sparse_pull` for"},
}
_STORES = {"device+tree": f"`device` with `{USE_TREE}=1`", "p3": "`dist_sync` with p3"}
# The only type for which the bot can write a test.
_GENERATED_COMPRESSION = "2bit"


@dataclass(frozen=True)
class MissingCase:
    """A test that is missing. `lack` says so, and `behaviours` are those that the bot can write.

    Unless it `is_known` what reaches the function, no file can be named for it.
    """

    function: ChangedFunction
    lack: str
    home: str | None
    behaviours: tuple[Behaviour, ...] = ()
    is_known: bool = True


def missing_case(subject: Subject) -> MissingCase | None:
    """None if a changed test may reach the change, or if any test might."""
    functions = changed_functions(subject)
    is_python_too = any(file.path.endswith(".py") for file in subject.behaviour)
    if not functions or _has_a_test(subject, functions, is_python_too):
        return None
    function = max(functions, key=lambda function: function.weight)
    if home := _native_home(subject, function):
        lack = f"No test in this change calls {code(function.name)}, which the C++ tests reach."
        return MissingCase(function, lack, home)
    if function.is_out_of_reach:
        lack = (
            f"The code of {code(function.name)} changes, and no test does. The bot does not know "
            "which call reaches it."
        )
        return MissingCase(function, lack, None, is_known=False)
    if not function.cases:
        return None
    # Compression is asked for only if nothing else gets there, and dense data before sparse.
    case = min(function.cases, key=lambda case: (bool(case.compression), case.data is Data.SPARSE))
    alike = [
        c for c in function.cases if (c.store, c.compression) == (case.store, case.compression)
    ]
    is_set_up = {c.operation for c in alike} >= set(
        OPERATION_METHODS.values()
    ) and not case.compression
    sizes = {c.data for c in alike if c.operation == case.operation}
    lack = (
        f"{_lack(case, sizes, is_set_up)} That is what reaches the edit to {code(function.name)}."
    )
    kinds = (Data.SPARSE,) if case.data is Data.SPARSE else DENSE
    can_write = not is_set_up and case.compression in ("", _GENERATED_COMPRESSION)
    behaviours = tuple(replace(case, data=data).behaviour for data in kinds if can_write)
    home = home_for_store(subject.scope, case.behaviour.store)
    return MissingCase(function, lack, home, behaviours)


def _has_a_test(subject: Subject, functions: list[ChangedFunction], is_python_too: bool) -> bool:
    if subject.left_out:
        return True
    callers = {name for function in functions for name in function.callers}
    for file in subject.scope.native_tests:
        edits = subject.edits(file) if file.new_path else ()
        if any(callers.intersection(edit.text.split()) for edit in edits):
            return True
    cases = {case for function in functions for case in function.cases}
    is_unclear = (
        is_python_too
        or len(functions) == MAX_FUNCTIONS
        or not all(function.cases for function in functions)
    )
    return any(is_unclear or any(map(t.may_run, cases)) for t in set(changed_extents(subject)))


def _lack(case: StoreCase, sizes: set[Data], is_set_up: bool) -> str:
    store = _STORES.get(case.store, code(case.store))
    if is_set_up:
        return f"No test in this change runs on {store}."
    is_sparse = case.data is Data.SPARSE
    if is_sparse:
        size = "" if case.compression else "row_sparse "
    elif sizes.issuperset(DENSE):
        size = ""
    else:
        size = "large " if Data.LARGE in sizes else "small "
    if case.compression:
        kind = re.sub(r"^(\d+)bit$", r"\1-bit", case.compression)
        what = f"{size}{kind if kind[0].isdigit() else code(kind)} compressed gradients"
    else:
        what = f"a {size}key"
    kind = "sparse" if is_sparse else "dense"
    return f"No {kind} test in this change {_VERBS[case.operation]} {what} on {store}."


def _native_home(subject: Subject, function: ChangedFunction) -> str | None:
    """A C++ test that includes the function's file and calls it, directly or not."""
    project, header = subject.head.project, function.path.rpartition("/")[2]
    paths = [
        path
        for path in project.commit.entries
        if "kvstore" in path and path.endswith(NATIVE_SUFFIXES) and is_test_path(path)
    ]
    files = filter(None, map(project.cpp, paths))
    homes = (
        file
        for file in files
        if any(file.strings(header)) and any(map(file.named, function.callers))
    )
    return next((file.path for file in homes), None)
