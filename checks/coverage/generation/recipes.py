"""The text of a generated test."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from checks.behaviours import Behaviour, Data
from checks.coverage.catalogue import is_backend, is_distributed, needs_cards

# Between the two keys' sizes.
LOWERED_BOUND = "100"
_KEYS = "[('small', (2, 3)), ('large', (40, 30))]"


@dataclass(frozen=True)
class Style:
    """The conventions that a generated test takes from its file and from its commit's MXNet."""

    settings: Mapping[str, str]
    imported: frozenset[str]
    gpu_count: str = ""
    uses_pytest: bool = False
    quote: str = "'"


@dataclass(frozen=True)
class Recipe:
    """What a generated test checks: a store, an operation, and dense or sparse data.

    One test covers `init`, `push` and `pull` together, and its `operation` is `push`.
    """

    store: str
    operation: str
    is_sparse: bool

    @classmethod
    def for_behaviour(cls, behaviour: Behaviour) -> Self | None:
        """None where no test can be written without knowing more, as for another's backend."""
        store, is_sparse = behaviour.store, behaviour.data is Data.SPARSE
        is_push = behaviour.operation in (
            "init",
            "push",
            "row_sparse_pull" if is_sparse else "pull",
        )
        if (is_backend(store) and store != "teststore") or (is_sparse and not is_push):
            return None
        return cls(store, "push" if is_push else behaviour.operation, is_sparse)

    @property
    def name(self) -> str:
        steps = "push_pull" if self.operation == "push" else self.operation
        return (
            f"test_{'sparse' if self.is_sparse else 'dense'}_{steps}_{self.store.replace('+', '_')}"
        )

    @property
    def is_distributed(self) -> bool:
        return is_distributed(self.store)

    @property
    def needs_cards(self) -> bool:
        return needs_cards(self.store)

    def write(self, style: Style) -> str:
        steps = "push and pull" if self.operation == "push" else self.operation
        settings = ", ".join(f"'{name}': '{value}'" for name, value in style.settings.items())
        # These stores make their buffers at the first push, and crash on a key that comes later.
        set_up = list(self._set_up())
        is_single_use = self.needs_cards and not self.is_distributed
        shared, for_each = ([], set_up) if is_single_use else (set_up, [])
        body = [
            *self._preamble(style),
            f"settings = {{{settings}}}",
            "saved = {name: os.environ[name] for name in settings if name in os.environ}",
            "os.environ.update(settings)",
            "try:",
            *_indented(shared),
            f"    for key, shape in {_KEYS}:",
            *_indented(_indented([*for_each, *self._steps()])),
            "finally:",
            "    for name in settings:",
            "        del os.environ[name]",
            "    os.environ.update(saved)",
        ]
        summary = f'"""Checks the values of {steps}, with a key on each side of the size bound."""'
        code = "\n".join(body).replace("'", style.quote)
        return f"def {self.name}():\n{textwrap.indent(f'{summary}{chr(10)}{code}', '    ')}\n"

    def _preamble(self, style: Style) -> Iterator[str]:
        skipper = "pytest" if style.uses_pytest else "unittest"
        modules = ("os", *([skipper] if style.gpu_count else []), "mxnet as mx")
        yield from (f"import {module}" for module in modules if module not in style.imported)
        if style.gpu_count:
            yield f"devices = [mx.gpu(i) for i in range({style.gpu_count})]"
            yield "if len(devices) < 2:"
            skip = "pytest.skip" if style.uses_pytest else "raise unittest.SkipTest"
            yield f"    {skip}('needs two GPUs')"
        else:
            yield "devices = [mx.cpu(i) for i in range(4)]"

    @property
    def _kind(self) -> str:
        return self.store.partition("+")[0]

    @property
    def _is_compressed(self) -> bool:
        return "+compression" in self.store

    @property
    def _uses_optimizer(self) -> bool:
        """A server needs one for asynchronous and for sparse updates."""
        needs_one = self._kind == "dist_async" or (self.is_distributed and self.is_sparse)
        return needs_one and self.operation != "broadcast"

    def _set_up(self) -> Iterator[str]:
        yield f"kv = mx.kv.create('{'dist_sync' if self._kind == 'p3' else self._kind}')"
        if self._is_compressed:
            yield "kv.set_gradient_compression({'type': '2bit', 'threshold': 0.5})"
        if self._uses_optimizer:
            yield "kv.set_optimizer(mx.optimizer.SGD(learning_rate=1.0))"

    def _steps(self) -> Iterator[str]:
        stored = ".tostype('row_sparse')" if self.is_sparse else ""
        yield "start = mx.nd.arange(1, shape[0] * shape[1] + 1).reshape(shape)"
        yield f"outs = [mx.nd.zeros(shape, device){stored} for device in devices]"
        starts_by_broadcast = self._kind == "p3" or is_backend(self.store)
        if self.operation == "broadcast" or starts_by_broadcast:
            yield "kv.broadcast(key, start, out=outs)"
            yield from _compared("start.asnumpy()")
        elif self._kind == "dist_async" and self._uses_optimizer:
            yield "# Workers do not wait for each other, so each has a key of its own."
            yield "keys = [key + str(rank) for rank in range(kv.num_workers)]"
            yield f"kv.init(keys, [start{stored}] * len(keys))"
            yield "key = keys[kv.rank]"
        else:
            yield f"kv.init(key, start{stored})"
            if self.operation == "push" and not (self._uses_optimizer or self._is_compressed):
                yield self._read()
                yield from _compared("start.asnumpy()")
        if self.operation != "broadcast":
            yield from self._update(stored)

    def _update(self, stored: str) -> Iterator[str]:
        is_summed = self.is_distributed and self._kind != "dist_async"
        if self._is_compressed:
            yield "signs = start % 2 * 2 - 1"
            yield "values = [signs.copyto(device) for device in devices]"
            senders = "kv.num_workers" if is_summed else "len(devices)"
            yield f"expected = signs.asnumpy() * 0.5 * {senders}"
        else:
            factor = "(i + 1) * (kv.rank + 1)" if is_summed else "(i + 1)"
            value = f"start.copyto(device) * {factor}"
            value = f"({value}){stored}" if stored else value
            yield f"values = [{value} for i, device in enumerate(devices)]"
            total = "sum(range(len(devices) + 1))" + " * sum(range(kv.num_workers + 1))" * is_summed
            total = f"(1 - {total})" if self._uses_optimizer else total
            yield f"expected = start.asnumpy() * {total}"
        if self.operation == "pushpull":
            yield "kv.pushpull(key, values, out=outs)"
        else:
            yield "kv.push(key, values)"
            yield self._read()
        yield from _compared("expected")

    def _read(self) -> str:
        if self.is_sparse:
            return "kv.row_sparse_pull(key, out=outs, row_ids=[mx.nd.arange(shape[0])] * len(outs))"
        return "kv.pull(key, out=outs)"


def _compared(expected: str) -> Iterator[str]:
    yield "for out in outs:"
    yield f"    assert (out.asnumpy() == {expected}).all(), (key, out)"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)
