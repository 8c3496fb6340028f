"""One Python file of one commit, with everything that rules ask about it."""

import ast
from dataclasses import dataclass
from functools import cached_property

from checks.analysis.calls import StoreCall, store_calls
from checks.analysis.interpreter.program import Program
from checks.analysis.python.module import Module
from checks.analysis.python.suite import Suite
from checks.analysis.python.values import Values
from checks.analysis.resolver import Resolver


@dataclass(frozen=True, eq=False)
class PythonFile:
    """One parsed Python file of one commit, as the rules see it."""

    resolver: Resolver
    module: Module
    is_test: bool
    is_cell: bool

    def values(self, node: ast.expr) -> Values:
        return self.resolver.values(self.module, node)

    @cached_property
    def store_calls(self) -> list[StoreCall]:
        return store_calls(self.resolver, self.module)

    @cached_property
    def program(self) -> Program:
        return Program(self.resolver, self.module)

    @cached_property
    def suite(self) -> Suite:
        return Suite(self.module)
