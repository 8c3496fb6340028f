"""Walks statements: assignments, definitions, tests and handlers."""

import ast
from collections.abc import Sequence
from functools import partial

from checks.analysis.interpreter import calls, containers, expressions, loops, names
from checks.analysis.interpreter.machine import Machine, Meeting, PathEnds
from checks.analysis.interpreter.values import Invocation, ListOrSet, Many, Modelled, Unknown
from checks.analysis.python.guards import handled_names, is_raises_helper
from checks.analysis.python.module import last_name

# What MXNet raises when it is misused, and what catches those.
_MISUSE_ERRORS = frozenset(
    {"BaseException", "Exception", "MXNetError", "RuntimeError", "AssertionError", "ValueError"}
    | {"TypeError", "UserWarning", "AttributeError"}
)


def run(machine: Machine, block: Sequence[ast.stmt]) -> None:
    for statement in block:
        machine.tick()
        _step(machine, statement)


def _step(machine: Machine, node: ast.stmt) -> None:
    evaluate = partial(expressions.evaluate, machine)
    match node:
        case ast.Expr(value):
            evaluate(value)
        case ast.Assign(targets, value):
            result = evaluate(value)
            for target in targets:
                assign(machine, target, result)
        case ast.If(test, body, orelse):
            expressions.choose(
                machine, test, partial(run, machine, body), partial(run, machine, orelse)
            )
        case ast.Return(returned):
            raise machine.leave(ast.Return, evaluate(returned) if returned else None)
        case ast.For() | ast.AsyncFor():
            loops.run_for(machine, node)
        case ast.While():
            loops.run_while(machine, node)
        case ast.AugAssign(changed, operator, value):
            assign(machine, changed, _augmented(machine, evaluate(changed), operator, value))
        case ast.AnnAssign(annotated, _, ast.expr() as value):
            assign(machine, annotated, evaluate(value))
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            names.bind(machine, node.name, calls.define_function(machine, node))
        case ast.ClassDef():
            names.bind(machine, node.name, calls.define_class(machine, node))
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            for alias in aliases:
                names.run_import(machine, node, alias)
        case ast.With() | ast.AsyncWith():
            _with(machine, node)
        case ast.Try() | ast.TryStar():
            _try(machine, node)
        case ast.Assert(test):
            if expressions.truth(machine, evaluate(test)) is False:
                raise machine.leave(ast.Raise)
        case ast.Raise() | ast.Break() | ast.Continue():
            raise machine.leave(type(node))
        case ast.Global(shared) | ast.Nonlocal(shared):
            names.share(machine, shared, isinstance(node, ast.Global))
        case ast.Delete(targets):
            for target in targets:
                if isinstance(target, ast.Subscript):
                    machine.escape(evaluate(target.value))
                else:
                    assign(machine, target, Unknown())
        case ast.Match(subject, cases):
            machine.escape(evaluate(subject))
            ways = (partial(_case, machine, case) for case in cases)
            machine.branch(node, *ways, lambda: None)


def assign(machine: Machine, target: ast.expr, value: object) -> None:
    match target:
        case ast.Name(name):
            names.bind(machine, name, value)
        case ast.Attribute(holder, name):
            names.set_attribute(machine, expressions.evaluate(machine, holder), name, value, target)
        case ast.Subscript(holder, key):
            container = expressions.evaluate(machine, holder)
            containers.set_item(
                machine, container, expressions.evaluate(machine, key), value, target
            )
        case ast.Tuple(targets) | ast.List(targets):
            items = containers.content(machine, value)
            is_starred = any(isinstance(each, ast.Starred) for each in targets)
            if isinstance(items, Many | range) or len(items) != len(targets) or is_starred:
                machine.escape(value, keeps_containers=True)
                is_inert = isinstance(value, Unknown) and value.inert
                items = tuple(Unknown(is_inert) for _ in targets)
            for each, item in zip(targets, items, strict=True):
                assign(machine, each, item)
        case ast.Starred(inner):
            assign(machine, inner, Unknown())


def _augmented(machine: Machine, old: object, operator: ast.operator, node: ast.expr) -> object:
    operand = expressions.evaluate(machine, node)
    if isinstance(old, ListOrSet):
        method = "extend" if isinstance(operator, ast.Add) else "update"
        containers.call_method(machine, old, method, Invocation(node, (operand,)))
        return old
    if isinstance(old, Modelled):
        return old.call(machine, "__iadd__", Invocation(node, (operand,)))
    return expressions.combine(machine, old, operator, operand, node)


def _case(machine: Machine, case: ast.match_case) -> None:
    for pattern in ast.walk(case.pattern):
        if name := getattr(pattern, "name", None):
            names.bind(machine, name, Unknown())
    run(machine, case.body)


def _with(machine: Machine, node: ast.With | ast.AsyncWith) -> None:
    for item in node.items:
        manager = expressions.evaluate(machine, item.context_expr)
        machine.escape(manager, keeps_containers=True)
        if item.optional_vars:
            assign(machine, item.optional_vars, Unknown())
    managers = [item.context_expr for item in node.items]
    if any(is_raises_helper(each) or last_name(each) == "suppress" for each in managers):
        with machine.within(expects_error=True):
            machine.maybe(node, partial(run, machine, node.body))
    else:
        run(machine, node.body)


def _try(machine: Machine, node: ast.Try | ast.TryStar) -> None:
    caught = {
        name
        for handler in node.handlers
        if not isinstance(handler.body[-1], ast.Raise)
        for name in handled_names(handler)
    }
    expects = machine.context.expects_error or not caught.isdisjoint(_MISUSE_ERRORS)
    # A handler may start from any point of the body: its start, its end, or a `raise`.
    raised = Meeting(machine.heap.mark)
    machine.arrive(raised)

    def attempt() -> None:
        outer = machine.targets
        machine.targets = outer | {ast.Raise: raised}
        try:
            with machine.within(expects_error=expects, guards=guards):
                run(machine, node.body)
        finally:
            machine.targets = outer
            machine.arrive(raised)
        run(machine, node.orelse)

    def handle(handler: ast.ExceptHandler) -> None:
        machine.meet(raised)
        if handler.name:
            names.bind(machine, handler.name, Unknown(inert=True))
        run(machine, handler.body)

    outer_context, guards = machine.context, machine.context.guards
    try:
        machine.branch(node, attempt, *(partial(handle, handler) for handler in node.handlers))
    except PathEnds:
        if node.finalbody:
            _clean_up(machine, raised, node.finalbody)
        raise
    machine.context = outer_context
    run(machine, node.finalbody)


def _clean_up(machine: Machine, raised: Meeting, block: list[ast.stmt]) -> None:
    """Runs the `finally` of a body that never ends normally. The paths that left it miss this."""
    machine.meet(raised)
    run(machine, block)
    for target in machine.targets.values():
        if target.paths:
            machine.arrive(target, target.values[-1])
