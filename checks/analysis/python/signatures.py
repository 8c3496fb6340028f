"""Matches the arguments of a call to the parameters of a function."""

import ast
from dataclasses import dataclass
from enum import Enum, auto

from checks.analysis.python.values import Function


class Problem(Enum):
    """A way in which a call's arguments can fail to fit a signature."""

    UNKNOWN_KEYWORD = auto()
    TOO_MANY = auto()
    MISSING = auto()
    REPEATED = auto()


@dataclass(frozen=True)
class Mismatch:
    """What is wrong with one call's arguments, and the names that it concerns."""

    problem: Problem
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Arguments:
    """The positional and keyword arguments of one call."""

    positional: tuple[ast.expr, ...]
    keywords: tuple[ast.keyword, ...]

    @classmethod
    def of(cls, call: ast.Call) -> "Arguments":
        return cls(tuple(call.args), tuple(call.keywords))

    @property
    def is_unpacked(self) -> bool:
        starred = any(isinstance(argument, ast.Starred) for argument in self.positional)
        return starred or any(keyword.arg is None for keyword in self.keywords)


class Signature:
    """The parameters of a function, as its caller sees them."""

    def __init__(self, function: Function) -> None:
        spec = function.node.args
        positional = [*spec.posonlyargs, *spec.args]
        self.defaults = {
            parameter.arg: default
            for parameter, default in (
                *zip(reversed(positional), reversed(spec.defaults), strict=False),
                *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
            )
            if default
        }
        self.positional = [parameter.arg for parameter in positional[function.bound :]]
        self.names = self.positional + [parameter.arg for parameter in spec.kwonlyargs]
        self.keywords = [n for n in self.names if n not in {p.arg for p in spec.posonlyargs}]
        self.takes_more_positional = spec.vararg is not None
        self.takes_more_keywords = spec.kwarg is not None
        self.lacks_self = function.bound and not positional and not spec.vararg

    def bind(self, arguments: Arguments) -> dict[str, ast.expr]:
        """The arguments whose parameter is certain, by that parameter's name."""
        bound = {}
        for name, argument in zip(self.positional, arguments.positional, strict=False):
            if isinstance(argument, ast.Starred):
                break
            bound[name] = argument
        return bound | {
            k.arg: k.value for k in arguments.keywords if k.arg in self.keywords and k.arg
        }

    def mismatch(self, arguments: Arguments) -> Mismatch | None:
        given = [keyword.arg for keyword in arguments.keywords if keyword.arg]
        unknown = [name for name in given if name not in self.keywords]
        if unknown and not self.takes_more_keywords:
            return Mismatch(Problem.UNKNOWN_KEYWORD, tuple(unknown))
        plain = sum(not isinstance(argument, ast.Starred) for argument in arguments.positional)
        if self.lacks_self or (plain > len(self.positional) and not self.takes_more_positional):
            return Mismatch(Problem.TOO_MANY)
        filled = self.positional[:plain]
        if repeated := [name for name in given if name in filled and name in self.keywords]:
            return Mismatch(Problem.REPEATED, tuple(repeated))
        supplied = {*filled, *given, *self.defaults}
        missing = [name for name in self.names if name not in supplied]
        if missing and not arguments.is_unpacked:
            return Mismatch(Problem.MISSING, tuple(missing))
        return None
