"""The loops of a test file that have nothing to go round for, and the calls that they hold back."""

import ast

from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import LoopEvent


def loop_visits(file: PythonFile) -> dict[ast.AST, list[LoopEvent]]:
    visits: dict[ast.AST, list[LoopEvent]] = {}
    for execution in file.program.walk().executions:
        for event in execution.events:
            if isinstance(event, LoopEvent):
                visits.setdefault(event.place.sites[-1][1], []).append(event)
    return visits


def idle_methods(file: PythonFile) -> set[str]:
    """The methods of a store that the file calls only in loops which are empty when they would."""
    module, walk = file.module, file.program.walk()
    empty = {loop for loop, visits in loop_visits(file).items() if any(v.is_empty for v in visits)}
    if not (empty and walk.is_complete):
        return set()
    # The walk records each call of an operation that it gets to, whatever the store.
    reached = {event.place.sites[-1][1] for each in walk.executions for event in each.events}
    idle, others = set[str](), set[str]()
    for node in module.all(ast.Attribute):
        around = (outer for outer, field in module.ancestors(node, local=True) if field == "body")
        is_idle = module.parent(node) not in reached and not empty.isdisjoint(around)
        (idle if is_idle else others).add(node.attr)
    return idle - others
