"""Writes a program out as the body of a plain test, which needs nothing of the suite.

The program is performed on a store that only notes its calls, so every kind of step is covered.
The text leaves `mx`, `np`, `os`, `mock`, `tempfile` and `assert_allclose` for the bot to supply.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, List, Tuple

import numpy as np

from .model import Array
from .performer import Performer
from .program import PUSHING, Key, Step, StoreProgram
from .target import StoreUnderTest
from .values import INTEGERS, Values

_MAX_LINES, _MAX_NUMBERS, _WIDTH = 40, 24, 84
_PERIOD = 7
_TOLERANCES = {"float16": 1e-2, "float32": 1e-5, "float64": 1e-12}
_STATES = "the file of states"
# A function, and each argument with its keyword or an empty one.
_Call = Tuple[str, List[Tuple[str, Any]]]


class _TooLong(Exception):
    """The test would not be worth reading."""


class _Constants(Values):
    """Each array is one whole number, which is small unless the dtype is an integer."""

    def _draw(self, random: np.random.RandomState, key: Key) -> Array:
        drawn = random.randint(1, 9)
        return np.full(
            key.shape, float(INTEGERS[key.dtype] - drawn if key.dtype in INTEGERS else drawn)
        )


class _Patterns(Values):
    """Each array repeats a few eighths, which shows a value in the wrong place."""

    def _draw(self, random: np.random.RandomState, key: Key) -> Array:
        return np.resize(random.randint(-8, 9, size=_PERIOD) / 8, key.shape)


class _Named:
    """A variable of the test. A call of one of its methods becomes a line."""

    def __init__(self, name: str, note: Callable[..., None], **known: object) -> None:
        vars(self).update(known, _name=name, _note=note)

    def __getattr__(self, method: str) -> Callable[..., None]:
        return lambda *args, **options: self._note(f"{self._name}.{method}", *args, **options)


class _Rank(Performer):
    """One rank's part in a program, as lines of Python."""

    def __init__(
        self, mx: Any, target: StoreUnderTest, values: Values, name_of: Any, rank: int, exact: bool
    ) -> None:
        optimizers = SimpleNamespace(create=self._create_optimizer)
        noting = _Overlay(mx, optimizer=optimizers, nd=_Overlay(mx.nd, waitall=self._wait))
        store = _Named("kv", self._note, rank=rank)
        super().__init__(noting, store, target, values, name_of, Path(_STATES))
        self._array_type = mx.nd.NDArray
        self._is_exact = exact
        self._turns: list[list[_Call]] = []
        self._checks: list[tuple[Any, Array]] = []
        self._last_checks: list[tuple[Any, Array]] = []
        self._variables: dict[int, str] = {}
        self._counts: Counter[str] = Counter()

    def perform(self, step: Step, ranks: Sequence[int]) -> None:
        self._turns.append([])
        super().perform(step, ranks)

    def lines(self) -> Iterator[list[str]]:
        """Those of each turn, and then the checks that failed: the last that were waited for."""
        given = [value for turn in self._turns for _, own in turn for _, value in own]
        uses = Counter(map(id, self._arrays_in([*given, *(a for a, _ in self._last_checks)])))
        for turn in self._turns:
            lines: list[str] = []
            for function, own in turn:
                arrays = [(name, array) for name, value in own for array in self._arrays_in(value)]
                lines += self._name([pair for pair in arrays if uses[id(pair[1])] > 1])
                if len(self._call(function, own)) > _WIDTH:
                    lines += self._name(arrays)
                lines.append(self._call(function, own))
            yield lines
        # An error in an operation surfaces only when something waits for it.
        yield [self._check(*check) for check in self._last_checks] or ["mx.nd.waitall()"]

    def _note(self, function: str, *args: Any, **options: Any) -> None:
        self._turns[-1].append((function, [*(("", value) for value in args), *options.items()]))

    def _wait(self) -> None:
        self._last_checks, self._checks = self._checks, []

    def _create_optimizer(self, name: str, **options: Any) -> _Named:
        self._note("optimizer = mx.optimizer.create", name, **options)
        return _Named("optimizer", self._note)

    def _expect(
        self,
        step: Step,
        key: Key,
        arrays: Sequence[Any],
        expected: Sequence[Array],
        verb: str = "gave",
    ) -> None:
        self._checks += [(array, expected[n % len(expected)]) for n, array in enumerate(arrays)]

    def _name(self, arrays: Sequence[tuple[str, Any]]) -> Iterator[str]:
        for argument, array in arrays:
            if id(array) not in self._variables:
                # An output starts as a value that no step gives.
                numbers = array.asnumpy()
                is_output = numbers.size and (numbers < -70).all()
                stem = "out" if is_output else argument.replace("out", "") or "value"
                self._counts[stem] += 1
                name = stem + (str(self._counts[stem]) if self._counts[stem] > 1 else "")
                yield f"{name} = {_made(array)}"
                self._variables[id(array)] = name

    def _call(self, function: str, given: Sequence[tuple[str, Any]]) -> str:
        arguments = (f"{name}={self._text(v)}" if name else self._text(v) for name, v in given)
        return f"{function}({', '.join(arguments)})"

    def _check(self, array: Any, expected: Array) -> str:
        dtype = np.dtype(array.dtype).name
        allowed = 0 if self._is_exact else _TOLERANCES.get(dtype, 0)
        wanted = _numbers(expected.astype(dtype), is_exact=self._is_exact)
        # MXNet's own comparison cannot describe a difference from a list.
        wanted = f"np.array({wanted})" if wanted.startswith("[") else wanted
        found = self._variables[id(array)]
        return f"assert_allclose({found}.asnumpy(), {wanted}, rtol={allowed}, atol={allowed})"

    def _text(self, value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(self._text, value))}]"
        if isinstance(value, self._array_type):
            return self._variables.get(id(value)) or _made(value)
        if isinstance(value, _Named):
            return str(vars(value)["_name"])
        return "states.name" if value == _STATES else repr(value)

    def _arrays_in(self, value: Any) -> Iterator[Any]:
        if isinstance(value, list):
            yield from (array for item in value for array in self._arrays_in(item))
        elif isinstance(value, self._array_type):
            yield value


class _Overlay:
    """A module with some of its names replaced."""

    def __init__(self, module: Any, **replaced: Any) -> None:
        vars(self).update(replaced, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def _made(array: Any) -> str:
    values, device, dtype = array.asnumpy(), array.context, np.dtype(array.dtype).name
    options = f", mx.{device.device_type}({device.device_id})".replace(", mx.cpu(0)", "")
    if dtype != "float32":
        options += f", dtype={dtype!r}"
    if values.size and (values == values.flat[0]).all():
        made = f"mx.nd.full({values.shape}, {_number(values.flat[0], False)}{options})"
    else:
        made = f"mx.nd.array({_numbers(values, is_exact=False)}{options})"
    return made if array.stype == "default" else f"{made}.tostype({array.stype!r})"


def _numbers(values: Array, is_exact: bool) -> str:
    """The shortest of a few ways to write an array."""
    flat = values.ravel()

    def listed(part: Array) -> str:
        items = (listed(item) if part.ndim > 1 else _number(item, is_exact) for item in part)
        return f"[{', '.join(items)}]"

    if flat.size and (flat == flat[0]).all():
        return f"np.full({values.shape}, {_number(flat[0], is_exact)})"
    if flat.size <= 2 * _PERIOD:
        return listed(values)
    for period in range(2, _MAX_NUMBERS + 1):
        if (flat[period:] == flat[:-period]).all():
            return f"np.resize({listed(flat[:period])}, {values.shape})"
    raise _TooLong


def _number(value: Any, is_exact: bool) -> str:
    """numpy prints the fewest digits that give the same number of that dtype."""
    text = repr(float(value)) if is_exact else str(value)
    return text[:-2] if text.endswith(".0") else text


def _joined(by_rank: Sequence[Sequence[str]]) -> Iterator[str]:
    """What all ranks do alike is said once."""
    is_parallel = len({len(lines) for lines in by_rank}) == 1
    for blocks in [[[line] for line in row] for row in zip(*by_rank)] if is_parallel else [by_rank]:
        if all(block == blocks[0] for block in blocks):
            yield from blocks[0]
            continue
        for index, (rank, block) in enumerate((r, b) for r, b in enumerate(blocks) if b):
            yield f"{'elif' if index else 'if'} kv.rank == {rank}:"
            yield from (f"    {line}" for line in block)


def _opening(target: StoreUnderTest, program: StoreProgram, workers: int) -> Iterator[str]:
    settings = {name: value for name, value in os.environ.items() if "MXNET_KVSTORE" in name}
    settings.update({} if target.is_distributed else program.environment)
    settings.update({pair[0]: pair[1] for pair in target.row.switches if target.row.is_own})
    if settings:
        yield f"with mock.patch.dict(os.environ, {settings!r}):"
    indent = "    " if settings else ""
    yield f"{indent}kv = mx.kv.create({target.kind!r})"
    if target.is_distributed:
        yield f"assert kv.num_workers == {workers}"
    if any(step.operation.endswith("_states") for step in program.steps):
        yield "states = tempfile.NamedTemporaryFile()"


def _body(target: StoreUnderTest, program: StoreProgram, ranks: Sequence[_Rank]) -> str:
    everyone, is_awaited = list(range(len(ranks))), []
    for step in program.steps:
        in_turn = target.is_asynchronous and step.operation in PUSHING
        for turn in [[rank] for rank in everyone] if in_turn else [everyone]:
            is_awaited.append(in_turn)
            for rank in ranks:
                rank.perform(step, turn)
    lines = list(_opening(target, program, len(ranks)))
    for waits, *by_rank in zip((*is_awaited, False), *(rank.lines() for rank in ranks)):
        lines += _joined(by_rank)
        if waits:
            lines += ["mx.nd.waitall()", "kv._barrier()"]
        if len(lines) > _MAX_LINES:
            raise _TooLong
    return "\n".join(lines)


def regression_tests(
    mx: Any,
    target: StoreUnderTest,
    program: StoreProgram,
    workers: int,
    seed: int,
    naming: Callable[[], Any],
) -> list[str]:
    """The plainest first. The fault may need the suite's own names or values, so those follow."""
    order = {key.id: index for index, key in enumerate(program.keys)}

    def plain(number: int) -> int | str:
        index = order.get(number, len(order))
        return f"weight{index}" if program.string_keys else index

    bodies = []
    for kind, name_of in ((_Constants, plain), (_Patterns, naming()), (Values, naming())):
        # The code under test makes the arrays, and its faults must not end the suite here.
        with suppress(Exception):
            values = kind(seed, program.exact)
            ranks = [_Rank(mx, target, values, name_of, r, program.exact) for r in range(workers)]
            bodies.append(_body(target, program, ranks))
    return list(dict.fromkeys(bodies))
