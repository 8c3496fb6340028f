"""A kvstore change whose tests leave out the dense data that most training uses."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.cpp.native import Variable
from checks.analysis.exercise import Exercise, changed_exercises
from checks.analysis.subject import Subject
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.mxnet.facts import SIZE_BOUNDS, SPARSE_WORDS
from checks.rules.rule import Fault, Rule

_SIZE_LIST = re.compile(r"(\w+_)?(shapes|sizes)|(big|large)_(shape|size)")


def bounds_in_play(subject: Subject) -> list[Variable]:
    """The size bounds that the changed code reads or compares with."""
    text = " ".join(edit.text for edits in subject.behaviour.values() for edit in edits)
    if not re.search(r"bound|threshold", text, re.IGNORECASE):
        return []
    native = subject.head.resolver.native
    if not native.files:
        return []
    found = [
        variable
        for variable in native.variables.values()
        if variable.is_size_bound
        and any(word in text for word in (variable.name, *native.holders(variable.name)))
    ]
    old = subject.base.resolver.native
    new = [variable for variable in found if old.files and variable.name not in old.variables]
    return new or found


def _large_key(subject: Subject) -> str:
    bounds = bounds_in_play(subject)
    if not bounds:
        return f"a large one, above {code(SIZE_BOUNDS['plain'].variable)}"
    size = bounds[0].integer_default
    return f"a large one, above {code(bounds[0].name)}" + (f" ({size:,} elements)" if size else "")


def _sparse_only(subject: Subject) -> Iterator[Fault]:
    general = [
        file
        for file, edits in subject.behaviour.items()
        if not all(SPARSE_WORDS.search(f"{edit.where} {edit.text}") for edit in edits)
    ]
    exercises = changed_exercises(subject) if general else []
    if not exercises or not all(test.is_sparse_only for test in exercises):
        return
    first = exercises[0]
    tests = listing([code(test.name) for test in exercises], limit=3)
    changed = listing([code(file.path) for file in general], limit=2)
    yield Fault(
        first.file.module.path,
        first.line,
        "dense",
        f"No dense test covers this change. It alters {changed}, but the tests it adds or edits "
        f"({tests}) use only sparse arrays, which take other paths through kvstore. Add a dense "
        f"push and pull to this file that checks the values, with a small key and "
        f"{_large_key(subject)}. Lowering that bound keeps the test quick.",
    )


def _dense_sizes(subject: Subject) -> Iterator[Fault]:
    if not subject.behaviour:
        return
    dense = [test for test in changed_exercises(subject) if not test.is_sparse_only]
    unused = [fault for test in dense for fault in _unused_sizes(test)]
    yield from unused[:1]
    bounds = dict(_untouched_bounds(subject)) if dense and not unused else {}
    sizes = {size for test in dense for size in test.dense_sizes} if bounds else set()
    known = [size for size in sizes if size is not None]
    if not known or None in sizes:
        return
    path, line = dense[0].file.module.path, dense[0].line
    for bound, limit in bounds.items():
        side = f"{code(bound.name)} ({limit:,} elements, read in {code(bound.path)})"
        if max(known) < limit:
            message = (
                f"No dense test uses a large key. The change depends on {side}, and the largest "
                f"array that its tests send has {max(known):,}. Add a key above the bound to "
                "this file, or lower the bound for one test."
            )
            yield Fault(path, line, f"large|{bound.name}", message)
        elif min(known) > limit:
            message = (
                f"No dense test uses a small key. The change depends on {side}, and the smallest "
                f"array that its tests send has {min(known):,}. Add a key below the bound to "
                "this file."
            )
            yield Fault(path, line, f"small|{bound.name}", message)


def _untouched_bounds(subject: Subject) -> Iterator[tuple[Variable, int]]:
    """The bounds in play that no changed test may have moved, with their defaults."""
    for bound in bounds_in_play(subject):
        is_named = any(bound.name in file.module.source.text for file in subject.changed_tests)
        if bound.integer_default is not None and not is_named:
            yield bound, bound.integer_default


def _unused_sizes(test: Exercise) -> Iterator[Fault]:
    module = test.file.module
    if test.entry is module.tree:
        return
    for name, bindings in module.namespace(test.entry).bindings.items():
        target = bindings[0]
        is_list = isinstance(target, ast.Name) and _SIZE_LIST.fullmatch(name)
        if (
            is_list
            and isinstance(target, ast.Name)
            and not any(module.uses_of(b, name) for b in bindings)
        ):
            yield Fault(
                module.path,
                target.lineno,
                f"unused|{test.name}|{name}",
                f"{code(test.name)} never uses the sizes in {code(name)}. No key of those sizes "
                f"is pushed. Build the test's arrays from {code(name)}.",
                is_fact=True,
            )


SPARSE_ONLY_TESTS = Rule(
    "sparse-only-tests",
    Category.COVERAGE,
    Level.WARNING,
    "kvstore changes, and the tests that change with it use only sparse arrays.",
    _sparse_only,
)
DENSE_SIZES = Rule(
    "dense-sizes",
    Category.COVERAGE,
    Level.WARNING,
    "The dense tests stay on one side of a size bound that the change depends on.",
    _dense_sizes,
)
