"""Ways to make the workers of a distributed store hang, or disagree."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.calls import StoreCall
from checks.analysis.environment import settings
from checks.analysis.file import PythonFile
from checks.analysis.python.guards import is_conditional_on
from checks.analysis.python.module import last_name, position
from checks.analysis.python.values import Items, Opaque, constants
from checks.analysis.store_calls import calls_on_same_store, is_fully_visible
from checks.model import Level
from checks.phrases import code
from checks.rules.misuse import Complaint, call_rule, certain_keys


def _is_distributed(call: StoreCall) -> bool:
    return bool(call.types) and all("dist" in kind for kind in call.types)


def _depends_on_rank(file: PythonFile, node: ast.AST) -> bool:
    for part in ast.walk(node):
        if isinstance(part, ast.Name):
            assignments = map(file.module.parent, file.module.bindings_of(part))
            part = next((a.value for a in assignments if isinstance(a, ast.Assign)), part)
        if isinstance(part, ast.Attribute) and part.attr == "rank":
            return any(map(file.resolver.stores.is_store, file.values(part.value)))
    return False


def _rank_branch(file: PythonFile, call: StoreCall) -> tuple[ast.If, str] | None:
    for node, field in file.module.ancestors(call.node, local=True):
        if isinstance(node, ast.If) and field != "test" and _depends_on_rank(file, node.test):
            return node, field
    return None


def _on_one_rank(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    synchronous = _is_distributed(call) and not any("async" in kind for kind in call.types)
    # Code that asks for the rank expects several workers, whatever store it is given.
    may_be_distributed = _is_distributed(call) or not call.types
    collective = (
        may_be_distributed
        if call.method in ("init", "broadcast")
        else synchronous and call.method in ("push", "pushpull")
    )
    found = _rank_branch(file, call) if collective else None
    if found is None:
        return
    branch, field = found
    other = branch.orelse if field == "body" else branch.body
    leaves = isinstance(getattr(branch, field)[-1], ast.Return | ast.Continue | ast.Break)
    # The other ranks may call it in the other branch, in a helper, or under their own test.
    calls = [
        node for statement in other for node in ast.walk(statement) if isinstance(node, ast.Call)
    ]
    elsewhere = any(
        _rank_branch(file, twin) not in (None, found)
        for twin in calls_on_same_store(file, call, call.method)
    )
    if (
        not leaves
        and not elsewhere
        and all(last_name(c) in ("print", "info", "sleep", "pull", "zeros") for c in calls)
    ):
        yield (
            "one rank",
            (
                f"Only some ranks call {code(call.method)}. It waits for every worker, so the job "
                f"hangs. Move it out of the rank test on line {branch.lineno}."
            ),
        )


def _unordered_init(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method != "init" or not _is_distributed(call):
        return
    module, cause = file.module, None
    loops = [
        node for node, _ in module.ancestors(call.node, local=True) if isinstance(node, ast.For)
    ]
    key = call.given.get("key")
    names = {node.id for node in ast.walk(key) if isinstance(node, ast.Name)} if key else set()
    sources = [loop.iter for loop in loops if names & {last_name(n) for n in ast.walk(loop.target)}]
    for source in (*sources, *filter(None, [key])):
        cause = cause or _why_unordered(file, source)
    if found := _rank_branch(file, call):
        orders = [_string_keys_in(file, call, found[0], field) for field in ("body", "orelse")]
        is_first = position(call.node) == min(
            position(c.node) for c in _inits_in(file, call, *found)
        )
        if (
            found[1] == "orelse"
            and is_first
            and orders[0] != orders[1]
            and sorted(orders[0]) == sorted(orders[1])
        ):
            cause = "The branches of the rank test list them differently"
    if cause:
        yield (
            "order",
            (
                f"Ranks initialise these string keys in different orders. {cause}. A store numbers "
                "them as they come, so workers silently get each other's values. Use one "
                "sorted order."
            ),
        )


def _why_unordered(file: PythonFile, source: ast.expr) -> str | None:
    module = file.module
    if _is_set_of_strings(file, source):
        return "A set's order changes from process to process"
    if isinstance(source, ast.Name):
        for binding in module.bindings_of(source):
            assignment = module.parent(binding)
            if isinstance(assignment, ast.Assign) and isinstance(assignment.value, ast.IfExp):
                source = assignment.value
    if isinstance(source, ast.IfExp) and _depends_on_rank(file, source.test):
        if _holds_strings(file, source.body) or _holds_strings(file, source.orelse):
            return "The order depends on the rank"
    if (
        isinstance(source, ast.Name)
        and _holds_strings(file, source)
        and "seed" not in module.source.text
    ):
        if re.search(rf"shuffle\({re.escape(source.id)}\)", module.source.text):
            return "Each process shuffles them its own way"
    return None


def _is_set_of_strings(file: PythonFile, source: ast.expr, depth: int = 3) -> bool:
    match file.values(source):
        case (Items(ast.Set()),):
            return _holds_strings(file, source)
        case (Opaque(ast.Call(ast.Name(name), [inner]), module),) if (
            module is file.module and depth
        ):
            if name in ("set", "frozenset"):
                return _holds_strings(file, inner)
            return name in ("list", "tuple", "enumerate") and _is_set_of_strings(
                file, inner, depth - 1
            )
    return False


def _holds_strings(file: PythonFile, container: ast.expr) -> bool:
    items = constants(file.resolver.elements(file.values(container))) or []
    return len(items) > 1 and all(isinstance(item, str) for item in items)


def _inits_in(file: PythonFile, call: StoreCall, branch: ast.If, field: str) -> list[StoreCall]:
    inits = sorted([call, *calls_on_same_store(file, call, "init")], key=lambda c: position(c.node))
    return [init for init in inits if _rank_branch(file, init) == (branch, field)]


def _string_keys_in(file: PythonFile, call: StoreCall, branch: ast.If, field: str) -> list[str]:
    keys = (
        key for init in _inits_in(file, call, branch, field) for key in certain_keys(file, init)
    )
    return [key for key in keys if isinstance(key, str)]


def _async_without_optimizer(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    is_async = _is_distributed(call) and all("_async" in kind for kind in call.types)
    if is_async and call.method in ("push", "pushpull") and is_fully_visible(file, call):
        others = calls_on_same_store(file, call, "set_optimizer", "push", "pushpull")
        if all(
            other.method != "set_optimizer" and position(other.node) > position(call.node)
            for other in others
        ):
            yield (
                "no optimizer",
                (
                    "`dist_async` needs an optimizer before a push. Without one the server fails "
                    "and the worker hangs. Call `set_optimizer` first."
                ),
            )


def _optimizer_on_p3(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method != "set_optimizer" or not _is_distributed(call):
        return
    for setting in settings(file):
        is_p3 = setting.value and constants(file.values(setting.value)) == ["p3"]
        if (
            setting.name == "DMLC_PS_VAN_TYPE"
            and is_p3
            and not is_conditional_on(file.module, call.node, "is_capable")
        ):
            always = file.module.parent(file.module.statement(setting.node)) is file.module.tree
            if always or file.module.runs_before(setting.node, call.node):
                yield (
                    "p3",
                    (
                        f"The p3 store cannot run an optimizer. Line {position(setting.node)[0]} "
                        "selects p3, and the values then come out wrong, silently. Update on the "
                        "workers instead."
                    ),
                )


def _states_without_optimizer(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method not in ("save_optimizer_states", "load_optimizer_states") or not call.is_native:
        return
    if _is_distributed(call) and not calls_on_same_store(file, call, "_set_updater"):
        if not is_conditional_on(file.module, call.node, r"dist|_updater"):
            yield (
                "states",
                (
                    f"{code(call.method)} fails on a distributed store. The optimizer's state "
                    "lives on the servers. Update on the workers to checkpoint it."
                ),
            )
    elif is_fully_visible(file, call) and not calls_on_same_store(
        file, call, "set_optimizer", "_set_updater"
    ):
        yield (
            "states",
            f"{code(call.method)} fails on a store with no optimizer. Call `set_optimizer` first.",
        )


RANK_MISMATCH = call_rule(
    "rank-mismatch",
    Level.ERROR,
    "Only some ranks make a call that all must make, or they order their keys differently.",
    _on_one_rank,
    _unordered_init,
)
OPTIMIZER_MISUSE = call_rule(
    "optimizer-misuse",
    Level.ERROR,
    "A store lacks the optimizer that it needs, or is given one that it cannot run.",
    _async_without_optimizer,
    _optimizer_on_p3,
    _states_without_optimizer,
)
