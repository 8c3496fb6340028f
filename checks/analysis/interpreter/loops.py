"""Walks loops: short ones round by round, and others twice and then in summary."""

import ast
from collections.abc import Callable, Sequence
from functools import partial

from checks.analysis.interpreter import containers, expressions, statements
from checks.analysis.interpreter.events import LoopEvent, WalkEvent, concern_stores
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import Many, Unknown

# The most rounds that are walked one by one, by how many loops are around.
_ROUNDS = (16, 6, 3, 2)
_COMPREHENSION_ROUNDS = (64, 16, 8, 4)
# A short loop is summarised too, once it has taken this many steps and met no store.
_IDLE_STEPS = 1000
Round = Callable[[], object]


def run_for(machine: Machine, node: ast.For | ast.AsyncFor) -> None:
    source = expressions.evaluate(machine, node.iter)
    items = containers.content(machine, source)
    if machine.frame.module is machine.module:
        is_empty = not isinstance(items, Many) and not items
        machine.record(LoopEvent, node, is_empty=is_empty, is_range=isinstance(source, range))

    def body(item: object) -> None:
        statements.assign(machine, node.target, item)
        machine.until(ast.Continue, partial(statements.run, machine, node.body))

    def whole() -> None:
        repeat(machine, node, items, body)
        statements.run(machine, node.orelse)

    machine.until(ast.Break, whole)


def run_while(machine: Machine, node: ast.While) -> None:
    def stop() -> None:
        statements.run(machine, node.orelse)
        raise machine.leave(ast.Break)

    def body() -> None:
        guards = machine.context.guards
        expressions.choose(machine, node.test, lambda: None, stop)
        with machine.within(guards=guards):
            machine.until(ast.Continue, partial(statements.run, machine, node.body))

    def whole() -> None:
        _summarise(machine, node, (body, body, body), None)
        # Only a `break` leaves `while True`, and the summary has seen each.
        if isinstance(node.test, ast.Constant) and node.test.value:
            raise machine.leave(ast.While)

    machine.until(ast.Break, whole)


def repeat(
    machine: Machine,
    node: ast.AST,
    items: Sequence[object] | Many,
    body: Callable[[object], None],
) -> bool:
    """Runs a body for each item, and says whether every round was walked by itself."""
    limits = _COMPREHENSION_ROUNDS if isinstance(node, ast.comprehension) else _ROUNDS
    if isinstance(items, Many):
        rounds = [partial(body, containers.sample(items, index)) for index in range(3)]
        with machine.within(is_unordered=machine.context.is_unordered or items.unordered):
            _summarise(machine, node, rounds, None)
        return False
    limit, start = limits[min(machine.loop_depth, len(limits) - 1)], len(machine.events)
    if machine.frame.node in machine.assumptions.in_full and not isinstance(items, range):
        limit = len(items)
    done, steps = 0, machine.steps
    machine.loop_depth += len(items) > 1
    try:
        while done < len(items) <= limit:
            is_idle = steps - machine.steps > _IDLE_STEPS and len(items) - done > 2
            if is_idle and not concern_stores(machine.events[start:]):
                break
            body(items[done])
            done += 1
    finally:
        machine.loop_depth -= len(items) > 1
    if rest := items[done:]:
        if not isinstance(rest, range):
            machine.escape(tuple(rest[2:]), keeps_containers=True)
        rounds = [partial(body, item) for item in (rest[0], rest[1], Unknown())]
        _summarise(machine, node, rounds, len(rest) - 2)
    return not rest


def _summarise(machine: Machine, node: ast.AST, rounds: Sequence[Round], rest: int | None) -> None:
    """Walks the first round, the second, and then one that stands for the `rest`.

    A loop of unknown length is taken to go round at least twice, as it is written to.
    """
    first, second, later = rounds
    outer, events, start = machine.context, machine.events, len(machine.events)
    if rest is None:
        machine.context = outer.under(node, None)
    depth, mark = len(machine.context.guards), machine.heap.mark
    machine.loop_depth += 1
    try:
        first()
        for event in events[start:]:
            # A test that cannot be decided may be there to hold it back until a later round.
            event.doubtful |= _is_guarded(event, depth)
        if concern_stores(events[start:]):
            certain = {event.place for event in events[start:] if not event.doubtful}
            middle = len(events)
            machine.maybe(None, second)
            for event in events[middle:]:
                # Or, where the first round did decide it, to keep it from happening again.
                event.doubtful |= event.place in certain and _is_guarded(event, depth)
        else:
            machine.heap.merge(mark, [{}, machine.heap.since(mark)])
            rest = rest and rest + 1
        seen = {event.place for event in events[start:] if not event.doubtful}
        with machine.within(times=outer.times * (rest or 1), is_summary=True):
            middle = len(events)
            machine.maybe(None, later)
            # What is new in that round has not yet met the effects of the rounds like it.
            if concern_stores([event for event in events[middle:] if event.place not in seen]):
                del events[middle:]
                machine.maybe(None, later)
        for event in events[middle:]:
            event.doubtful |= event.place in seen
            event.uncounted |= _is_guarded(event, depth)
    finally:
        machine.loop_depth -= 1
        machine.context = outer


def _is_guarded(event: WalkEvent, depth: int) -> bool:
    return any(way is not None for _, way in event.context.guards[depth:])
