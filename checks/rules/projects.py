"""How a fault counts in a project that only uses MXNet. Only a sure fault about MXNet blocks."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.python.suite import line_span
from checks.analysis.python.values import Opaque, Values
from checks.analysis.subject import Subject
from checks.model.errors import RunnerError
from checks.model.findings import Category, Level
from checks.model.phrases import code
from checks.mxnet.versions import AUTO, release_of
from checks.rules.rule import Domain, Fault, Rule


def in_project(subject: Subject, rule: Rule, faults: list[Fault]) -> Iterator[Fault]:
    """Lowers the faults that may not block, and names the version in those about MXNet."""
    if rule.category is not Category.API:
        yield from faults
        return
    of_mxnet = [fault for fault in faults if rule.domain is Domain.STORES or fault.is_in_mxnet]
    other, wrong_there = _on_the_other_line(subject, rule) if of_mxnet else ("", set())
    about_mxnet = set(of_mxnet)
    for fault in faults:
        if fault not in about_mxnet:
            yield fault if rule.id in subject.config.rules else _as_warning(fault)
        elif other and (fault.path, fault.line) not in wrong_there:
            number = subject.scope.configured_library.wheel.number
            remark = (
                f" That is so in MXNet {number}, but not in {other}, which the project allows too."
            )
            yield replace(fault, message=fault.message + remark, at_most=Level.NOTE)
        else:
            yield _with_version(subject, rule, fault)


def _with_version(subject: Subject, rule: Rule, fault: Fault) -> Fault:
    required, number = subject.scope.requirements, subject.scope.configured_library.wheel.number
    said = f" Checked against MXNet {number}"
    if subject.config.runtime.mxnet != AUTO:
        said += ", which `runtime.mxnet` names."
    elif not required.source:
        said += "; the project's requirements name no version."
    elif required.releases:
        said += f", which fits {code(required.source)}."
    else:
        said += f", the nearest that the bot has to what {code(required.source)} asks for."
        if rule.domain is Domain.PYTHON:
            return _as_warning(fault, said)
    return replace(fault, message=fault.message + said)


def _as_warning(fault: Fault, remark: str = "") -> Fault:
    level = Level.NOTE if fault.at_most is Level.NOTE else Level.WARNING
    return replace(fault, message=fault.message + remark, at_most=level)


def _on_the_other_line(subject: Subject, rule: Rule) -> tuple[str, set[tuple[str, int | None]]]:
    """A release of the other major version that the project allows, and where that has faults.

    Within a major version, MXNet keeps its names and signatures.
    """
    scope = subject.scope
    major = release_of(scope.configured_library.wheel.number)[0]
    others = [number for number in scope.requirements.releases if release_of(number)[0] != major]
    if rule.domain is not Domain.PYTHON or subject.config.runtime.mxnet != AUTO or not others:
        return "", set()
    try:
        twin = subject.on_release(others[0])
        if twin is None:
            return "", set()
        # A call cannot be judged by a release that lacks what is called.
        wrong = {(fault.path, fault.line) for fault in rule.check(twin)}
        return others[0], wrong | _unresolved_lines(subject, twin)
    except RunnerError:
        return "", set()


def _unresolved_lines(subject: Subject, twin: Subject) -> set[tuple[str, int | None]]:
    """The lines that use something of MXNet's which only the first of two releases has."""
    lines: set[tuple[str, int | None]] = set()
    for path in subject.paths:
        here, there = subject.head.file(path), twin.head.file(path)
        if here is None or there is None:
            continue
        uses: list[tuple[ast.AST, ast.expr]] = [(n, n.func) for n in here.module.all(ast.Call)]
        for node, owner in uses + [(n, n.value) for n in here.module.all(ast.Attribute)]:
            if _is_known(here.values(owner)) and not _is_known(there.values(owner)):
                lines.update((path, line) for line in line_span(node))
    return lines


def _is_known(values: Values) -> bool:
    return any(not isinstance(value, Opaque) for value in values)
