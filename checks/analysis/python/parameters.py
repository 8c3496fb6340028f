"""What a function's parameters may hold, and what its decorators make of it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from checks.analysis.python.module import FunctionNode, Module, last_name
from checks.analysis.python.signatures import Arguments, Signature
from checks.analysis.python.values import (
    UNKNOWN,
    Class,
    External,
    Function,
    Instance,
    Values,
    union,
)

if TYPE_CHECKING:
    from checks.analysis.resolver import Resolver

_KEEP_SIGNATURE = re.compile(
    r"builtins\.(staticmethod|classmethod|property)|abc\.abstractmethod"
    r"|pytest\.mark\.\w+|unittest\.skip\w*|functools\.(lru_)?cache|contextlib\.contextmanager"
)
_CONTAINER_WORDS = {"list", "tuple", "of", "or", "optional", "a", "None", "sequence"}


def parameter_values(resolver: Resolver, module: Module, parameter: ast.arg) -> Values:
    owner = module.owner(parameter)
    if not isinstance(owner, FunctionNode):
        return UNKNOWN
    function = Function(owner, module)
    signature = Signature(function)
    if parameter.arg not in signature.names:
        return UNKNOWN
    holder = module.owner(owner)
    if isinstance(holder, ast.ClassDef) and signature.positional[:1] == [parameter.arg]:
        if parameter.arg == "self" and "staticmethod" not in function.decorators:
            return (Instance(Class(holder, module)),)
        if "staticmethod" not in function.decorators:
            return UNKNOWN
    values = union(_passed(resolver, function, parameter.arg)) or UNKNOWN
    if UNKNOWN[0] not in values:
        return values
    declared = _declared(resolver, function, parameter)
    return declared or resolver.stores.by_convention(module, parameter, values)


def _passed(resolver: Resolver, function: Function, name: str) -> Iterator[Values]:
    """What the file's own calls pass. Callers elsewhere are possible only for some functions."""
    module, node = function.module, function.node
    if marked := _parametrised(resolver, function, name):
        yield marked
        return
    holder = module.owner(node)
    is_public = holder is module.tree and resolver.project.in_package(module.path)
    if is_public or isinstance(holder, ast.ClassDef):
        yield UNKNOWN
        return
    signature = Signature(function)
    for use in module.uses_of(node, node.name):
        call = module.parent(use)
        if not isinstance(call, ast.Call) or call.func is not use:
            yield UNKNOWN
            continue
        arguments = Arguments.of(call)
        default = None if arguments.is_unpacked else signature.defaults.get(name)
        given = signature.bind(arguments).get(name, default)
        yield resolver.values(module, given) if given else UNKNOWN


def parametrisations(function: ast.AST) -> Iterator[tuple[list[str], ast.expr]]:
    """The names and the cases of each `pytest.mark.parametrize` on a function."""
    for decorator in getattr(function, "decorator_list", ()):
        match decorator:
            case ast.Call(args=[ast.Constant(value=str(names)), cases, *_]):
                if last_name(decorator) == "parametrize":
                    yield [part.strip() for part in names.split(",")], cases


def _parametrised(resolver: Resolver, function: Function, name: str) -> Values:
    for listed, cases in parametrisations(function.node):
        if name in listed:
            rows = resolver.elements(resolver.values(function.module, cases))
            return rows if len(listed) == 1 else resolver.elements(rows, listed.index(name))
    return ()


def _declared(resolver: Resolver, function: Function, parameter: ast.arg) -> Values:
    """The type that an annotation or a numpydoc line gives, where it is a store or an array."""
    if parameter.annotation:
        described = ast.unparse(parameter.annotation)
        names = {word.rpartition(".")[2] for word in re.findall(r"[\w.]+", described)} - {
            "Optional"
        }
    else:
        docstring = ast.get_docstring(function.node, clean=False) or ""
        line = re.search(rf"^\s*{re.escape(parameter.arg)} ?: ?(.*)", docstring, re.MULTILINE)
        names = set(re.findall(r"\w+", line[1])) if line else set()
    names -= _CONTAINER_WORDS
    if names and names <= {"KVStore", "KVStoreBase"}:
        return resolver.stores.any_store()
    if names and all(name.endswith("NDArray") for name in names):
        return resolver.array()
    return ()


def keeps_signature(resolver: Resolver, module: Module, decorator: ast.expr) -> bool:
    """Whether a decorator returns what it was given, or a wrapper that passes everything on."""
    if last_name(decorator) in ("setter", "deleter"):
        return True
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return all(
        bool(_KEEP_SIGNATURE.fullmatch(value.name))
        if isinstance(value, External)
        else isinstance(value, Function) and _passes_through(value, called is not decorator)
        for value in resolver.values(module, called) or UNKNOWN
    )


def _passes_through(decorator: Function, is_factory: bool) -> bool:
    module, node = decorator.module, decorator.node
    inner = [n for n in module.namespace(node).nodes if isinstance(n, FunctionNode)]
    if is_factory:
        return len(inner) == 1 and _passes_through(Function(inner[0], module), is_factory=False)
    given = Signature(decorator).positional[:1]
    returned = [n.value for n in module.namespace(node).nodes if isinstance(n, ast.Return)]
    if returned and all(isinstance(v, ast.Name) and [v.id] == given for v in returned):
        return True
    if len(inner) != 1 or inner[0].args.args or not inner[0].args.vararg:
        return False
    packs = {pack.arg for pack in (inner[0].args.vararg, inner[0].args.kwarg) if pack}
    nodes = list(module.nodes_under(inner[0]))
    calls = [n for n in nodes if isinstance(n, ast.Call) and [last_name(n)] == given]
    uses = [n for n in nodes if isinstance(n, ast.Name) and n.id in packs]
    only_packs = all(len(call.args) + len(call.keywords) == len(packs) for call in calls)
    return bool(calls) and only_packs and len(uses) == len(packs) * len(calls)
