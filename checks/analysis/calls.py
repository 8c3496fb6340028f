"""The calls of a file, with what they call."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from checks.analysis.python.guards import is_raises_helper
from checks.analysis.python.module import Module, last_name
from checks.analysis.python.signatures import Arguments
from checks.analysis.python.values import Function, Instance, without_none
from checks.analysis.resolver import Resolver


@dataclass(frozen=True)
class CallSite:
    """One place where something is called, with the arguments that it gets.

    `node` is the written call. In `assertRaises(Error, f, x)`, `f` is a callee too.
    """

    node: ast.Call
    callee: ast.expr
    arguments: Arguments


def call_sites(module: Module) -> Iterator[CallSite]:
    for call in module.all(ast.Call):
        yield CallSite(call, call.func, Arguments.of(call))
        if (
            is_raises_helper(call)
            and len(call.args) >= 2
            and "regex" not in last_name(call).lower()
        ):
            # MXNet's `assert_exception` takes the function first; the others take the error first.
            callee = call.args[last_name(call) != "assert_exception"]
            keywords = tuple(k for k in call.keywords if k.arg != "match")
            if not isinstance(callee, ast.Starred):
                yield CallSite(call, callee, Arguments(tuple(call.args[2:]), keywords))


@dataclass(frozen=True, eq=False)
class StoreCall:
    """A method called on something that is certainly a store."""

    node: ast.Call
    receiver: ast.expr
    method: str
    stores: tuple[Instance, ...]
    definition: Function
    arguments: Arguments


def store_calls(resolver: Resolver, module: Module) -> list[StoreCall]:
    found = []
    for site in call_sites(module):
        if not isinstance(site.callee, ast.Attribute):
            continue
        receivers = without_none(resolver.values(module, site.callee.value))
        stores = tuple(
            r for r in receivers if isinstance(r, Instance) and resolver.stores.is_store(r)
        )
        if not stores or len(stores) < len(receivers):
            continue
        method = site.callee.attr
        definitions = [d for store in stores for d in resolver.member(store, method)]
        if definitions and isinstance(definitions[0], Function):
            call = StoreCall(
                site.node, site.callee.value, method, stores, definitions[0], site.arguments
            )
            found.append(call)
    return found
