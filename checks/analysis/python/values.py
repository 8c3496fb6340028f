"""What an expression may evaluate to. A tuple of values lists every possibility."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from checks.analysis.python.module import FunctionNode, Module, last_name
from checks.analysis.python.project import display_path


@dataclass(frozen=True)
class Opaque:
    """A value that the analysis does not understand.

    `node` is the expression that produced it, where there is one.
    """

    node: ast.AST | None = None
    module: Module | None = None


@dataclass(frozen=True)
class Constant:
    """A value that is known exactly, such as a number, a string or None."""

    value: object
    # Keeps 1, 1.0 and True apart, which Python counts as equal.
    kind: type


@dataclass(frozen=True)
class Items:
    """A list, tuple, set or dict written out or comprehended, and not changed afterwards."""

    node: ast.expr
    module: Module


@dataclass(frozen=True)
class External:
    """A name from another project or from the standard library, such as `os.environ`."""

    name: str


@dataclass(frozen=True)
class Importable:
    """A module or package of the commit, by its path without a suffix."""

    stem: str


@dataclass(frozen=True)
class Class:
    """A class whose definition the analysis has read."""

    node: ast.ClassDef
    module: Module


@dataclass(frozen=True)
class Instance:
    """An instance of a class whose definition the analysis has read.

    `origin` is the call that made it. Unless it is `exact`, it may be an instance of a subclass.
    """

    of: Class
    exact: bool = False
    origin: Opaque | None = None


@dataclass(frozen=True)
class Function:
    """A function or method whose definition the analysis has read.

    A `bound` function has its first parameter filled already.
    """

    node: FunctionNode
    module: Module
    bound: bool = False

    @property
    def decorators(self) -> set[str]:
        return {last_name(decorator) for decorator in self.node.decorator_list}

    @property
    def is_property(self) -> bool:
        return not self.decorators.isdisjoint({"property", "cached_property", "setter", "deleter"})

    @property
    def statements(self) -> list[ast.stmt]:
        """The body without its docstring."""
        return self.node.body[ast.get_docstring(self.node, clean=False) is not None :]

    @property
    def is_unimplemented(self) -> bool:
        match self.statements:
            case [ast.Raise(exc=ast.expr() as raised)]:
                return last_name(raised) == "NotImplementedError"
        return False


Value = Opaque | Constant | Items | External | Importable | Class | Instance | Function
Values = tuple[Value, ...]

UNKNOWN: Values = (Opaque(),)
NONE = Constant(None, type(None))
_MAX_ALTERNATIVES = 64


def constant(value: object) -> Constant:
    return Constant(value, type(value))


def union(groups: Iterable[Iterable[Value]]) -> Values:
    values = tuple(dict.fromkeys(value for group in groups for value in group))
    return values if len(values) <= _MAX_ALTERNATIVES else UNKNOWN


def without_none(values: Values) -> Values:
    """`None` is how variables start out; the code that uses them runs once they are set."""
    return tuple(value for value in values if value != NONE)


def constants(values: Values) -> list[object] | None:
    """The possibilities, if all of them are constants."""
    known = [value.value for value in values if isinstance(value, Constant)]
    return known if known and len(known) == len(values) else None


def defined_at(definition: Function | Class) -> str:
    return f"{display_path(definition.module.path)}:{definition.node.lineno}"
