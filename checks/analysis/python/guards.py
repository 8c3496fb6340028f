"""Tells code that is wrong from code that tests for, or guards against, being wrong."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
from weakref import WeakKeyDictionary

from checks.analysis.python.module import FunctionNode, Module, last_name, position

_RAISES = re.compile(r"raises|assert_?raises\w*|assert_exception", re.IGNORECASE)
_NO_ERRORS = ("KeyboardInterrupt", "SystemExit", "StopIteration", "GeneratorExit")
_CATCH_ALL = {"Exception", "BaseException"}
_ALSO_CAUGHT_BY = {"MXNetError": {"RuntimeError"}, "ImportError": {"ModuleNotFoundError"}}
_PROBING_ERRORS = {"AttributeError", "TypeError"}
_EXITS: WeakKeyDictionary[ast.AST, dict[tuple[str, str], list[ast.If]]] = WeakKeyDictionary()
_SHARED: WeakKeyDictionary[ast.AST, dict[int, set[str]]] = WeakKeyDictionary()
_VERSION_TEST = r"(?i)version|\bpy[23]\b"


class Expected(Enum):
    """What the code around a node expects of it: no error, any error, or this very error."""

    NO = auto()
    ANY_ERROR = auto()
    THIS_ERROR = auto()


def is_raises_helper(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and bool(_RAISES.fullmatch(last_name(node)))


def expectation(module: Module, node: ast.AST, *errors: str) -> Expected:
    caught = set(_caught_around(module, node, depth=2))
    for error in errors:
        if error in caught or not caught.isdisjoint(_ALSO_CAUGHT_BY.get(error, ())):
            return Expected.THIS_ERROR
    if not _PROBING_ERRORS.isdisjoint(errors) and is_fallback(module, node):
        return Expected.THIS_ERROR
    return Expected.NO if caught.isdisjoint(_CATCH_ALL) else Expected.ANY_ERROR


def is_fallback(module: Module, node: ast.AST) -> bool:
    """Whether the node runs only where another spelling, of another version, has failed."""
    for handler, field in module.ancestors(node):
        if isinstance(handler, ast.ExceptHandler) and field == "body":
            caught = set(handled_names(handler))
            if caught & {*_PROBING_ERRORS, "ImportError", "ModuleNotFoundError"}:
                return True
            # Under a handler for any error, a fallback does again what the `try` did.
            tried = getattr(module.parent(handler), "body", [])
            if caught & _CATCH_ALL and _effects(tried) & _effects([module.statement(node)]):
                return True
    return False


def _effects(statements: Iterable[ast.AST]) -> set[str]:
    """The names that the statements bind, and whether they return or import."""
    effects = set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Return | ast.alias):
            effects.add(f"<{type(node).__name__}>")
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            effects.add(last_name(node))
    return effects


def expects_an_error(module: Module, node: ast.AST) -> bool:
    return any(name and name not in _NO_ERRORS for name in _caught_around(module, node, depth=2))


def handled_names(handler: ast.ExceptHandler) -> list[str]:
    return _names(handler.type) if handler.type else ["BaseException"]


def swallowing_handler(module: Module, node: ast.AST, error: str) -> ast.ExceptHandler | None:
    """The `except` clause that would catch this error and carry on."""
    for ancestor, field in module.ancestors(node, local=True):
        for handler in (
            ancestor.handlers if isinstance(ancestor, ast.Try) and field == "body" else ()
        ):
            if not {error, *_CATCH_ALL}.isdisjoint(handled_names(handler)):
                return None if _raises_again(handler) else handler
    return None


def conditions(module: Module, node: ast.AST, pattern: str = "") -> Iterator[ast.expr]:
    """The tests that decide whether the node runs, early exits included, and match a pattern."""
    for ancestor, field in module.ancestors(node):
        yield from (test for test in _tests(ancestor, field, node) if _matches(test, pattern))
        exits = _early_exits(ancestor, field, pattern)
        for earlier in takewhile(lambda exit: position(exit) < position(node), exits):
            yield earlier.test


def _tests(ancestor: ast.AST, field: str, node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(ancestor, ast.If | ast.IfExp | ast.While) and field != "test":
        yield ancestor.test
    elif isinstance(ancestor, ast.BoolOp):
        yield from (value for value in ancestor.values if position(value) < position(node))
    elif isinstance(ancestor, ast.ListComp | ast.GeneratorExp):
        yield from (test for loop in ancestor.generators for test in loop.ifs)
    elif isinstance(ancestor, FunctionNode | ast.ClassDef):
        yield from (d for d in ancestor.decorator_list if "skip" in last_name(d))


def _matches(test: ast.expr, pattern: str) -> bool:
    return not pattern or bool(re.search(pattern, ast.unparse(test)))


def _early_exits(holder: ast.AST, field: str, pattern: str) -> list[ast.If]:
    """The `if` statements of a block that end by leaving it."""
    block = getattr(holder, field, None)
    if not isinstance(block, list):
        return []
    known = _EXITS.setdefault(holder, {})
    if (field, pattern) not in known:
        leaving = (s for s in block if isinstance(s, ast.If) and _leaves(s.body[-1]))
        known[field, pattern] = [s for s in leaving if _matches(s.test, pattern)]
    return known[field, pattern]


def _leaves(statement: ast.stmt) -> bool:
    skips = isinstance(statement, ast.Expr) and "skip" in last_name(statement.value).lower()
    return skips or isinstance(statement, ast.Return | ast.Raise | ast.Continue)


def is_conditional_on(module: Module, node: ast.AST, pattern: str) -> bool:
    return any(conditions(module, node, pattern))


def is_version_guarded(module: Module, node: ast.AST) -> bool:
    return is_conditional_on(module, node, _VERSION_TEST)


def is_probed(module: Module, name: str) -> bool:
    """Whether the file asks if a name exists; the answer may reach its use in any way."""
    return name in _probed_names(module.source.text)


@lru_cache(maxsize=16)
def _probed_names(text: str) -> frozenset[str]:
    asked = " ".join(re.findall(r"[hg](?:as|et)attr\(.*", text))
    tested = re.findall(r"""["'](\w+)["']\s+(?:not )?in\b""", text)
    return frozenset((*re.findall(r"""["'](\w+)(?=["'])""", asked), *tested))


def _caught_around(module: Module, node: ast.AST, depth: int) -> Iterator[str]:
    if isinstance(node, ast.Call) and is_raises_helper(node):
        yield from _expected_by(node)
    for ancestor, field in module.ancestors(node, local=True):
        if isinstance(ancestor, ast.Try) and field == "body":
            for handler in ancestor.handlers:
                if not _raises_again(handler):
                    yield from handled_names(handler)
        elif isinstance(ancestor, ast.With) and field == "body":
            for item in ancestor.items:
                manager = item.context_expr
                suppresses = last_name(manager) == "suppress"
                if isinstance(manager, ast.Call) and (suppresses or is_raises_helper(manager)):
                    yield from _expected_by(manager)
    owner = module.owner(node)
    uses: Sequence[ast.AST] = []
    if isinstance(owner, ast.Lambda):
        uses = [owner]
    elif isinstance(owner, FunctionNode):
        uses = module.uses_of(owner, owner.name)
        for decorator in owner.decorator_list:
            if isinstance(decorator, ast.Call) and is_raises_helper(decorator):
                yield from _expected_by(decorator)
            elif last_name(decorator) in ("expectedFailure", "xfail"):
                yield "Exception"
    # A helper that is only ever run for its error shares the expectations of those who run it.
    if depth and uses:
        known = _SHARED.setdefault(owner, {})
        if depth not in known:
            outer = [set(_caught_around(module, module.parent(use), depth - 1)) for use in uses]
            known[depth] = set.union(*outer) if all(outer) else set()
        yield from known[depth]


def _expected_by(call: ast.Call) -> list[str]:
    names = [name for argument in call.args[:2] for name in _names(argument)]
    return [name for name in names if name.endswith(("Error", "Exception"))] or ["Exception"]


def _names(node: ast.expr) -> list[str]:
    return [last_name(item) for item in (node.elts if isinstance(node, ast.Tuple) else [node])]


def _raises_again(handler: ast.ExceptHandler) -> bool:
    return isinstance(handler.body[-1], ast.Raise)
