"""Calls that do not fit the signature of what they call."""

import ast
from collections.abc import Iterator
from functools import partial

from checks.analysis.calls import CallSite, call_sites
from checks.analysis.file import PythonFile
from checks.analysis.python.guards import (
    Expected,
    expectation,
    expects_an_error,
    is_version_guarded,
    swallowing_handler,
)
from checks.analysis.python.module import last_name
from checks.analysis.python.signatures import Mismatch, Problem, Signature
from checks.analysis.python.values import (
    Class,
    Function,
    Instance,
    Items,
    Value,
    defined_at,
    without_none,
)
from checks.model.phrases import code, count, listing, nearest
from checks.rules.rule import Fault, Fix, fault_at, judged_by, new_faults, python_rule


def _targets(file: PythonFile, callee: ast.expr) -> list[Function] | None:
    """Every function that the call may reach; None unless all of them are known."""
    targets = []
    for value in without_none(file.values(callee)):
        for target in (
            file.resolver.classes.constructor(value) if isinstance(value, Class) else [value]
        ):
            if not isinstance(target, Function):
                return None
            targets.append(target)
    if isinstance(callee, ast.Attribute) and any(target.is_unimplemented for target in targets):
        # An abstract method says nothing sure about the subclass's.
        owners = file.values(callee.value)
        inexact = (owner for owner in owners if isinstance(owner, Instance) and not owner.exact)
        if not all(map(file.resolver.stores.is_store, inexact)):
            return None
    return targets


def _check(file: PythonFile, keywords: bool) -> Iterator[Fault]:
    module = file.module
    for site in call_sites(module):
        targets = _targets(file, site.callee)
        mismatches = [Signature(target).mismatch(site.arguments) for target in targets or ()]
        if not targets or not all(mismatches):
            continue
        mismatch, target = mismatches[0], targets[0]
        assert mismatch
        if (mismatch.problem is Problem.UNKNOWN_KEYWORD) != keywords:
            continue
        expected = expectation(module, site.node, "TypeError")
        if expected is Expected.THIS_ERROR or is_version_guarded(module, site.node):
            continue
        if keywords:
            faults = _unknown_keywords(file, site, target, mismatch, expected)
            yield from (judged_by(file, target, fault) for fault in faults)
        elif expected is Expected.NO:
            message = f"{_count_problem(site, target, mismatch)} {_evidence(file, site, target)}"
            about = f"{last_name(site.callee)}|{mismatch.problem.name}|{mismatch.names}"
            yield judged_by(file, target, fault_at(file, site.node, about, message))


def _unknown_keywords(
    file: PythonFile, site: CallSite, target: Function, mismatch: Mismatch, expected: Expected
) -> Iterator[Fault]:
    signature, name = Signature(target), last_name(site.callee)
    given = {keyword.arg for keyword in site.arguments.keywords} | set(
        signature.bind(site.arguments)
    )
    free = [keyword for keyword in signature.keywords if keyword not in given]
    for keyword in site.arguments.keywords:
        if keyword.arg is None or keyword.arg not in mismatch.names:
            continue
        meant = nearest(keyword.arg, free)
        # Under a handler for any error, only a typo is surely not what the author meant to test.
        if expected is Expected.ANY_ERROR and not meant:
            continue
        fix = None
        if meant:
            advice = f"Did you mean {code(meant)}?"
            if nearest(keyword.arg, free, cutoff=0.8) and not nearest(
                keyword.arg, set(free) - {meant}
            ):
                stop = keyword.col_offset + len(keyword.arg.encode())
                fix = Fix(keyword.lineno, keyword.col_offset, stop, meant)
        elif signature.keywords:
            advice = f"It takes {listing([code(k) for k in signature.keywords], limit=8)}."
        else:
            advice = "It takes no arguments; remove this one."
        message = f"{code(name)} has no argument {code(keyword.arg)}. {advice}"
        about = f"{name}|{keyword.arg}"
        yield fault_at(file, keyword, about, f"{message} {_evidence(file, site, target)}", fix)


def _count_problem(site: CallSite, target: Function, mismatch: Mismatch) -> str:
    name, names = code(last_name(site.callee)), listing([code(n) for n in mismatch.names])
    signature = Signature(target)
    if mismatch.problem is Problem.MISSING:
        pronoun = "it" if len(mismatch.names) == 1 else "them"
        return f"{name} is called without {names}. Pass {pronoun}."
    if mismatch.problem is Problem.REPEATED:
        return f"{name} gets {names} twice, by position and by keyword. Remove one."
    if signature.lacks_self:
        return f"{name} is called as a method but has no `self` parameter. Add one."
    takes = count(len(signature.positional), "positional argument")
    call = code(f"{last_name(site.callee)}({', '.join(signature.positional)})")
    given = len(site.arguments.positional)
    return f"{name} takes at most {takes} and gets {given}. Call it as {call}."


def _evidence(file: PythonFile, site: CallSite, target: Function) -> str:
    evidence = f"It is defined at {code(defined_at(target))}."
    if handler := swallowing_handler(file.module, site.node, "TypeError"):
        evidence += f" The `except` on line {handler.lineno} hides the `TypeError`."
    return evidence


def _unpacked_results(file: PythonFile) -> Iterator[Fault]:
    for assignment in file.module.all(ast.Assign):
        match assignment:
            case ast.Assign([ast.Tuple(names) | ast.List(names)], ast.Call() as call):
                targets = [v for v in file.values(call.func) if isinstance(v, Function)]
                if len(targets) != len(file.values(call.func)) or any(
                    isinstance(n, ast.Starred) for n in names
                ):
                    continue
                results = [
                    result for target in targets for result in file.resolver.returned(target)
                ]
                sizes = {_tuple_size(result) for result in results}
                if (
                    None not in sizes
                    and len(names) not in sizes
                    and not expects_an_error(file.module, call)
                ):
                    message = (
                        f"{code(last_name(call))} returns "
                        f"{count(max(filter(None, sizes)), 'value')}, "
                        f"and this unpacks {len(names)}. It is defined at "
                        f"{code(defined_at(targets[0]))}. Make them agree."
                    )
                    fault = fault_at(file, call, last_name(call), message)
                    yield judged_by(file, targets[0], fault)


def _tuple_size(value: Value) -> int | None:
    if isinstance(value, Items) and isinstance(value.node, ast.Tuple):
        if not any(isinstance(item, ast.Starred) for item in value.node.elts):
            return len(value.node.elts) or None
    return None


RESULT_COUNT = python_rule(
    "result-count",
    "A function's result is unpacked into the wrong number of names.",
    new_faults(_unpacked_results),
)
UNKNOWN_KEYWORD = python_rule(
    "unknown-keyword",
    "A call passes a keyword that the function does not have.",
    new_faults(partial(_check, keywords=True)),
)
ARGUMENT_COUNT = python_rule(
    "argument-count",
    "A call passes too many arguments, too few, or one twice.",
    new_faults(partial(_check, keywords=False)),
)
