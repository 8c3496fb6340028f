"""The tests of one file, and the helpers that each of them reaches."""

import ast
from collections.abc import Iterator
from functools import cached_property

from checks.analysis.closure import closure
from checks.analysis.python.module import FunctionNode, Module, last_name


class Suite:
    """The tests of one file, and the code in it that each of them reaches."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._reach: dict[ast.AST, list[ast.AST]] = {}

    @cached_property
    def tests(self) -> list[FunctionNode]:
        """The functions and methods that are named as tests, other than fixtures."""
        module = self.module
        return [
            node
            for node in module.all(ast.FunctionDef)
            if node.name.startswith("test")
            and isinstance(module.owner(node), ast.Module | ast.ClassDef)
            if not is_fixture(node)
        ]

    @cached_property
    def main_block(self) -> ast.If | None:
        return main_block(self.module.tree)

    def reach(self, entry: ast.AST) -> list[ast.AST]:
        """The namespaces of this file that may run when a test, or the file's top level, does."""
        if entry not in self._reach:
            self._reach[entry] = closure([entry], self._referred_to)
        return self._reach[entry]

    def nodes(self, entry: ast.AST) -> Iterator[ast.AST]:
        for owner in self.reach(entry):
            yield from self.module.namespace(owner).nodes

    def lines(self, entry: ast.AST) -> set[int]:
        """The lines of a test, of its helpers, and of the file's constants that they use."""
        module = self.module
        spans = [owner for owner in self.reach(entry) if owner is not module.tree]
        spans += getattr(entry, "decorator_list", [])
        for node in self.nodes(entry):
            if isinstance(node, ast.Name):
                constants = module.top.bindings.get(node.id, [])
                spans += [module.statement(c) for c in constants if isinstance(c, ast.Name)]
        return {line for span in spans for line in line_span(span)}

    def _referred_to(self, owner: ast.AST) -> Iterator[ast.AST]:
        module = self.module
        for node in module.namespace(owner).nodes:
            in_class = isinstance(owner, ast.ClassDef) and isinstance(node, FunctionNode)
            if in_class or isinstance(node, ast.Lambda):
                yield node
            elif isinstance(node, ast.Name) and node.id in self._definitions:
                bindings = module.bindings_of(node)
                yield from (b for b in bindings if isinstance(b, FunctionNode | ast.ClassDef))
            elif isinstance(node, ast.Attribute) and last_name(node.value) == "self":
                yield from self._definitions.get(node.attr, [])
        if isinstance(owner, FunctionNode):
            # pytest runs the fixtures that a test's parameters name.
            for parameter in owner.args.args:
                named = self._definitions.get(parameter.arg, [])
                yield from (node for node in named if node.decorator_list)

    @cached_property
    def _definitions(self) -> dict[str, list[ast.FunctionDef | ast.ClassDef]]:
        definitions: dict[str, list[ast.FunctionDef | ast.ClassDef]] = {}
        for function in self.module.all(ast.FunctionDef):
            definitions.setdefault(function.name, []).append(function)
        for cls in self.module.all(ast.ClassDef):
            definitions.setdefault(cls.name, []).append(cls)
        return definitions


def is_fixture(node: ast.AST) -> bool:
    return any(last_name(d) == "fixture" for d in getattr(node, "decorator_list", ()))


def main_block(tree: ast.Module) -> ast.If | None:
    for block in (statement for statement in tree.body if isinstance(statement, ast.If)):
        if any(getattr(node, "value", "") == "__main__" for node in ast.walk(block.test)):
            return block
    return None


def line_span(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 1), getattr(node, "end_lineno", 0) + 1)
