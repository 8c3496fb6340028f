"""What the conditions of a change's code mention, as values for the conformance suite to try."""

import ast
import json
import math
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from checks.model.lines import Spot
from checks.mxnet.facts import OPERATIONS

_DTYPES = ("float16", "float64", "int64", "int32", "int8", "uint8")
_NUMBER = re.compile(
    r"(?<![\w.'\"])(?P<left>-?\d{1,9}(?:\.\d{0,9})?(?:e\d)?)"
    r"(?: ?(?P<sign><<|\*\*|\*) ?(?P<right>\d{1,9}))?(?![\w.])"
)
_OPERATORS = {"<<": math.ldexp, "**": math.pow, "*": operator.mul}
_TEXT = re.compile(r"""["']([\w.:/-]{1,40})["']""", re.ASCII)
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
# The words that lead to each store other than `local`.
_STORES = {
    "device": r"""["']device|compress|CommDevice""",
    "dist_sync": r"""["'](dist|dist_sync|_?sync)["']|num_workers|\brank\b|NumWorkers|get_rank""",
    "dist_device_sync": r"dist_device|sync_device",
    "dist_async": r"async",
}
_MOST_CHOICES, _MOST_NAMES, _MOST_DEVICES, _MOST_AXES, _MOST_KEYS = 12, 6, 8, 7, 200


@dataclass(frozen=True)
class Aims:
    """The values to try for each trait of a program, and the stores to try them on.

    The model says nothing about the traits that are `unmodelled`.
    """

    stores: Sequence[str]
    choices: Mapping[str, Sequence[object]]
    unmodelled: Sequence[str]
    string_keys: bool = False

    @property
    def text(self) -> str:
        return json.dumps({"choices": self.choices, "unmodelled": self.unmodelled}, sort_keys=True)


def aims_at(spots: Iterable[Spot], arguments: Mapping[tuple[str, str], ast.expr]) -> Aims:
    """`arguments` are those that the change adds, with their defaults."""
    conditions = list(
        dict.fromkeys(c for spot in spots if not spot.excuse for c in spot.conditions)
    )
    said = " ".join(conditions)
    choices: dict[str, list[object]] = {}
    for condition in conditions:
        for trait, value in _mentioned(condition):
            choices.setdefault(trait, []).append(value)
    variables = [name for name in choices if _VARIABLE.fullmatch(name)]
    added = {
        f"{function}.{name}": _other_values(default, [c for c in conditions if name in c])
        for (function, name), default in list(arguments.items())[:_MOST_NAMES]
        if function in OPERATIONS
    }
    unmodelled = [*(name for name in variables if not _is_bound(name)), *added]
    return Aims(
        ["local", *(store for store, words in _STORES.items() if re.search(words, said))],
        {
            trait: list(dict.fromkeys(values))[:_MOST_CHOICES]
            for trait, values in (choices | added).items()
            if values and trait not in variables[_MOST_NAMES:]
        },
        unmodelled,
        string_keys=bool(re.search(r"\bstr\b|string_types", said)),
    )


def _mentioned(condition: str) -> Iterator[tuple[str, object]]:
    texts, numbers = _TEXT.findall(condition), _numbers(condition)
    near = [int(number) + offset for number in numbers for offset in (1, 0, -1)]
    named = [dtype for dtype in _DTYPES if re.search(rf"(?i)(?<!u){dtype}", condition)]
    if named or re.search(r"(?i)dtype|itemsize", condition):
        yield from (("dtype", dtype) for dtype in named or _DTYPES)
    if re.search(r"(?i)size|shape|bytes|len\(", condition):
        # A count of bytes is reached by a quarter as many elements.
        sizes = [*near, *(int(n) // 4 + 1 for n in numbers if "bytes" in condition.lower())]
        yield from (("shape", shape) for n in sizes if n > 0 for shape in ((n,), (n, 2)))
    if re.search(r"ndim|len\(.*shape", condition):
        yield from (("shape", (2,) * n) for n in near if 0 < n <= _MOST_AXES)
    if re.search(r"len\(|\.size\(\)|num_", condition):
        yield from (("devices", n) for n in near if 1 < n <= _MOST_DEVICES)
        yield from (("keys", n) for n in near if 1 < n <= _MOST_KEYS)
    if re.search(r"(?i)key|name|\bk\b", condition):
        yield from (("key", n) for n in near if 0 < n < 2**30)
        yield from (("key", text) for text in texts if not _VARIABLE.fullmatch(text))
    if "priority" in condition:
        calls = ("push", "pull", "pushpull", "broadcast", "row_sparse_pull")
        yield from ((f"{call}.priority", n) for call in calls for n in near or (1, -1) if n)
    for variable in filter(_VARIABLE.fullmatch, texts):
        others = (text for text in texts if not _VARIABLE.fullmatch(text))
        values = (
            [n for n in (1, 8, *near) if n > 0] if _is_bound(variable) else (1, 0, *others, *near)
        )
        yield from ((variable, str(value)) for value in values)


def _is_bound(variable: str) -> bool:
    """A size bound changes how a store works, and never its results."""
    return variable.endswith("_BOUND")


def _numbers(condition: str) -> list[float]:
    """With shifts, powers and products worked out."""
    found = []
    for number in _NUMBER.finditer(condition):
        left, right = float(number["left"]), int(number["right"] or 1)
        with suppress(OverflowError):
            found.append(_OPERATORS[number["sign"] or "*"](left, right))
    return [number for number in found if abs(number) < 2**31]


def _other_values(default: ast.expr, conditions: Sequence[str]) -> list[object]:
    """Values that a new argument might take."""
    value = default.value if isinstance(default, ast.Constant) else None
    if isinstance(value, bool):
        return [not value]
    texts = [text for condition in conditions for text in _TEXT.findall(condition)]
    near = [int(number) + 1 for condition in conditions for number in _numbers(condition)]
    guesses: list[object] = [*texts] if isinstance(value, str) else [*texts, *near, 2, 0.5]
    return [guess for guess in guesses if guess != value]
