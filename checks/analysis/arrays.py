"""What is known of an array from the expression that builds it."""

import ast
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from checks.analysis.python.module import Module, last_name
from checks.analysis.python.values import (
    Constant,
    External,
    Importable,
    Instance,
    Items,
    Opaque,
    Value,
    Values,
    constants,
)
from checks.analysis.resolver import Resolver
from checks.mxnet.facts import (
    COPYING_METHODS,
    FILLED_ARRAY_MAKERS,
    RANDOM_ARRAY_MAKERS,
    SPARSE_ARRAY_MAKERS,
)

DENSE = "default"
Shape = tuple[int, ...]

_NUMPY_MAKERS = (
    *FILLED_ARRAY_MAKERS,
    *RANDOM_ARRAY_MAKERS,
    "array",
    "asarray",
    "arange",
    "rand",
    "randn",
    "randint",
)
_MAX_DEPTH = 8
_MAX_FORMS = 200


@dataclass(frozen=True)
class Array:
    """One form that an array may take: its storage type, shape and dtype.

    None stands for unknown.
    """

    stype: str | None = None
    shape: Shape | None = None
    dtype: str | None = None
    is_numpy: bool = False

    @property
    def size(self) -> int | None:
        return None if self.shape is None else math.prod(self.shape)

    @property
    def is_sparse(self) -> bool:
        return self.stype not in (None, DENSE)


class Arrays:
    """The part of the analysis that works out an array's forms from the code that builds it."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._known: dict[Value, list[Array]] = {}

    def forms(self, values: Values, depth: int = 0) -> list[Array]:
        """Every form of the arrays among the values, looking inside lists."""
        for value in values:
            if value not in self._known:
                self._known[value] = [Array()]
                if depth < _MAX_DEPTH:
                    self._known[value] = self._forms(value, depth + 1) or [Array()]
        found = list(dict.fromkeys(form for value in values for form in self._known[value]))
        return found if len(found) <= _MAX_FORMS else [Array()]

    def _of(self, module: Module, node: ast.expr, depth: int) -> list[Array]:
        return self.forms(self._resolver.values(module, node), depth)

    def _forms(self, value: Value, depth: int) -> list[Array]:
        origin = value.origin if isinstance(value, Instance) else value
        match origin:
            case Items() | Opaque(ast.BinOp(ast.List())):
                return self.forms(self._resolver.elements((origin,)), depth)
            case Opaque(ast.Call() as call, Module() as module):
                return list(self._made_by(module, call, depth))
            case Opaque(ast.BinOp(left, operator, right), Module() as module):
                return self._combined(module, left, operator, right, depth)
        return []

    def _combined(
        self, module: Module, left: ast.expr, operator: ast.operator, right: ast.expr, depth: int
    ) -> list[Array]:
        if constants(self._resolver.values(module, left)):
            left, right = right, left
        is_scalar = constants(self._resolver.values(module, right)) is not None
        keeps_zeros = is_scalar and isinstance(operator, ast.Mult | ast.Div)
        return [
            Array(
                form.stype if keeps_zeros or (form.stype == DENSE and is_scalar) else None,
                form.shape if is_scalar else None,
                form.dtype if is_scalar else None,
                form.is_numpy and is_scalar,
            )
            for form in self._of(module, left, depth)
        ]

    def _made_by(self, module: Module, call: ast.Call, depth: int) -> Iterator[Array]:
        name = last_name(call)
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        first = call.args[0] if call.args else None
        holders = (
            self._resolver.values(module, call.func.value)
            if isinstance(call.func, ast.Attribute)
            else ()
        )
        external = self._resolver.external_name(module, call.func)
        if external:
            if external.startswith("numpy.") and name in _NUMPY_MAKERS:
                yield Array(is_numpy=True)
        elif (
            holders
            and not any(isinstance(h, Importable | External) for h in holders)
            and name not in RANDOM_ARRAY_MAKERS
        ):
            yield from self._converted(
                module,
                name,
                self.forms(holders, depth),
                first or next(iter(keywords.values()), None),
            )
        elif name == "cast_storage" and first:
            stype = keywords.get("stype") or next(iter(call.args[1:]), None)
            yield from self._converted(module, "tostype", self._of(module, first, depth), stype)
        elif name in SPARSE_ARRAY_MAKERS:
            shapes = self._shapes(module, keywords.get("shape"))
            yield from (Array(SPARSE_ARRAY_MAKERS[name], shape) for shape in shapes)
        elif name in (*FILLED_ARRAY_MAKERS, *RANDOM_ARRAY_MAKERS) and None not in keywords:
            yield from self._filled(module, call, keywords)
        elif name == "arange":
            yield Array(DENSE)
        elif name == "array" and first:
            source = self._resolver.values(module, first)
            plain = all(isinstance(value, Items) for value in source)
            if plain or all(form.is_numpy for form in self.forms(source, depth)):
                yield Array(DENSE)

    def _converted(
        self, module: Module, method: str, forms: list[Array], argument: ast.expr | None
    ) -> Iterable[Array]:
        if method == "tostype":
            return [replace(f, stype=s) for f in forms for s in self._words(module, argument)]
        if method == "astype":
            return [replace(f, dtype=d) for f in forms for d in self._words(module, argument)]
        if method == "reshape":
            return [replace(form, shape=None) for form in forms]
        if method == "asnumpy":
            return [Array(is_numpy=True)]
        # `copyto` takes a device, or an array whose own form it then returns.
        into_array = method == "copyto" and not (argument and last_name(argument) in ("cpu", "gpu"))
        return forms if method in COPYING_METHODS and not into_array else []

    def _filled(
        self, module: Module, call: ast.Call, keywords: dict[str | None, ast.expr]
    ) -> Iterator[Array]:
        name, rest = last_name(call), list(call.args)
        in_sparse = isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "sparse"
        stype = keywords.get("stype") or (rest.pop(0) if in_sparse and rest else None)
        shape = keywords.get("shape") or (
            rest.pop(0) if rest and name not in RANDOM_ARRAY_MAKERS else None
        )
        if name.startswith("rand_"):
            stype = stype or (rest[0] if rest else None)
        stypes = self._words(module, stype) if stype or in_sparse else [DENSE]
        by_default = not name.startswith("rand_") and len(rest) < 2 and "dtype" not in keywords
        dtypes = ["float32"] if by_default else self._words(module, keywords.get("dtype"))
        for form in itertools.product(stypes, self._shapes(module, shape), dtypes):
            yield Array(*form)

    def _words(self, module: Module, node: ast.expr | None) -> list[str | None]:
        """The strings that a storage type or dtype argument may be."""
        words: list[str | None] = []
        for value in self._resolver.values(module, node) if node else ():
            if isinstance(value, External) and value.name.startswith("numpy."):
                words.append(value.name.removeprefix("numpy."))
            else:
                is_word = isinstance(value, Constant) and isinstance(value.value, str)
                words.append(str(value.value) if isinstance(value, Constant) and is_word else None)
        return words or [None]

    def _shapes(self, module: Module, node: ast.expr | None) -> list[Shape | None]:
        shapes: list[Shape | None] = []
        for value in self._resolver.values(module, node) if node else ():
            match value:
                case Constant(int(length)):
                    shapes.append((length,))
                case Items(ast.Tuple(axes) | ast.List(axes), Module() as home):
                    lengths = [
                        constants(self._resolver.values(home, axis)) or [None] for axis in axes
                    ]
                    for shape in itertools.islice(itertools.product(*lengths), _MAX_FORMS + 1):
                        whole = tuple(length for length in shape if isinstance(length, int))
                        shapes.append(whole if len(whole) == len(shape) else None)
                case _:
                    shapes.append(None)
        return shapes or [None]
