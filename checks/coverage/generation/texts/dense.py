"""The test of dense values, across dtypes, shapes, numbers of devices and forms of key."""

from collections.abc import Iterator, Sequence

from checks.coverage.generation.style import Sketch
from checks.coverage.generation.texts.scenario import SMALL, Scenario
from checks.model.phrases import listing
from checks.mxnet.stores import Offer

_KEYS = ([3], ["a"], [9, 4, 6], ["c", "a", "b"])


def dense(scenario: Scenario) -> Sketch:
    names = (("init", "push", "pull") if o == "push" else (o,) for o in scenario.operations)
    summary = f"Checks the exact values of {listing([n for own in names for n in own], limit=5)}."
    text = _DenseText(scenario)
    return scenario.sketch(summary, text.cases(), list(text.body()), first_key=1000)


class _DenseText:
    """The writer of one such test.

    Its data has an axis for the workers whose values are summed, one for the keys of a list, and
    one for the devices. It leaves out the first two where there is nothing to tell apart.
    `_names` holds the data that its steps need.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._is_async = not scenario.stores[0].is_synchronous
        self._is_summed = scenario.is_distributed and not self._is_async
        self._has_lists = scenario.broad
        self._key = "bare(keys)" if self._has_lists else "key" if scenario.is_distributed else "3"
        lacks_init = all(Offer.PUSH not in store.offers for store in scenario.stores)
        is_needed = {
            "sent": lacks_init or "broadcast" in scenario.operations,
            "start": not lacks_init and tuple(scenario.operations) != ("broadcast",),
            "first": "push" in scenario.operations,
            "second": "pushpull" in scenario.operations,
        }
        self._names = [name for name in is_needed if is_needed[name]]

    def cases(self) -> dict[str, Sequence[object]]:
        large = self._scenario.style.large
        if self._scenario.style.gpu_count:
            return {"shape": [SMALL, large]}
        plain = [("float32", SMALL, 1), ("float32", large, 2)]
        # A server takes no integers.
        last = "float32" if self._scenario.is_distributed else "int32"
        rare = [("float16", (7,), 4), ("float64", (3, 2, 4), 9), (last, (2, 1, 3, 2, 1, 2), 3)]
        if not self._has_lists:
            return {"dtype, shape, devices": plain + rare}
        if self._scenario.is_distributed:
            counted = [(1, *case) for case in (*plain, *rare)] + [(3, "float32", (5, 3), 2)]
            return {"count, dtype, shape, devices": counted}
        return {"keys": _KEYS, "dtype, shape, devices": plain + rare}

    def body(self) -> Iterator[str]:
        """Each step has data of its own, so that an output that is left alone is wrong."""
        scenario, operations = self._scenario, self._scenario.operations
        out = f"out={self._given('outs')}"
        yield from self._closures()
        yield from self._data()
        if "sent" in self._names:
            yield from self._start()
            yield f"kv.broadcast({self._key}, {self._first_value('sent')}, {out})"
            yield f"expect({self._started('sent')})"
        if "start" in self._names:
            yield from self._initialisation()
        if "push" in operations:
            yield f"kv.push({self._key}, {self._given(self._arrays('first'))})"
            yield f"kv.pull({self._key}, {out})"
            yield f"expect({self._after('first')})"
        if "pushpull" in operations:
            yield f"kv.pushpull({self._key}, {self._given(self._arrays('second'))}, {out})"
            yield f"expect({self._after('second')})"
        if "pushpull" in operations and scenario.broad:
            yield f"outs = {self._arrays('start')}"
            yield f"kv.pushpull({self._key}, {self._given('outs')})"
            yield f"expect({self._after('start')})"

    def _closures(self) -> Iterator[str]:
        scenario = self._scenario
        dtype = "" if scenario.style.gpu_count else ", dtype"
        each = f"mx.nd.array(a, {scenario.device}{dtype}) for i, a in enumerate"
        if self._has_lists:
            yield "def bare(x):"
            yield "    return bare(x[0]) if isinstance(x, list) and len(x) == 1 else x"
            yield "def arrays(data):"
            yield f"    return [[{each}(row)] for row in data]"
            yield "def expect(data):"
            yield "    for out, wanted in [(o, d) for row, d in zip(outs, data) for o in row]:"
        else:
            yield "def arrays(data):"
            yield f"    return [{each}(data)]"
            yield "def expect(wanted):"
            yield "    for out in outs:"
        yield f"        {scenario.compared('out', 'wanted')}"

    def _data(self) -> Iterator[str]:
        scenario, names = self._scenario, self._names
        is_present = {
            str(len(names)): len(names) > 1,
            "kv.num_workers": self._is_summed,
            "count" if scenario.is_distributed else "len(keys)": self._has_lists,
        }
        axes = [axis for axis in is_present if is_present[axis]]
        size = f"({', '.join(axes)}, devices) + shape" if axes else "(devices,) + shape"
        if scenario.style.gpu_count:
            yield f"{', '.join(names)} = {scenario.random}.randint(-9999, 9999, {size}) / 8.0"
        else:
            terms = "devices // kv.num_workers" if self._is_summed else "devices"
            terms = "devices // 3" if self._is_async else terms
            # A server may add in float32: MXNet leaves its multi-precision flag uninitialised.
            bits = "'float16': 11" if scenario.is_distributed else "'float16': 11, 'float64': 53"
            yield f"top = 2 ** {{{bits}}}.get(dtype, 24) // {terms}  # exact sums"
            yield f"data = {scenario.random}.randint(-top, top, {size}, 'int64')"
            yield f"{', '.join(names)} = (data / 8.0).astype(dtype)"
        yield f"outs = arrays(0 * {names[0]}{'[0]' if self._is_summed else ''})"

    def _start(self) -> Iterator[str]:
        """Makes room for a key that is new."""
        yield from self._scenario.new_store()
        if self._scenario.is_distributed and self._has_lists:
            yield "keys = [next(unused) for _ in range(count)][::-1]"
        elif self._scenario.is_distributed:
            yield "key = next(unused)"

    def _initialisation(self) -> Iterator[str]:
        if self._is_async:
            yield "kv.set_optimizer(mx.optimizer.SGD(learning_rate=1.0))"
            yield "keys = [next(unused) for _ in range(kv.num_workers)]"
            yield "kv.init(keys, [arrays(start)[0] for _ in keys])"
            yield "key = keys[kv.rank]  # workers do not wait for each other"
            return
        yield from self._start()
        yield f"kv.init({self._key}, {self._first_value('start')})"
        if "push" in self._scenario.operations:
            yield f"kv.pull({self._key}, out={self._given('outs')})"
            yield f"expect({self._started('start')})"

    def _given(self, arrays: str) -> str:
        return f"bare({arrays})" if self._has_lists else arrays

    def _arrays(self, data: str) -> str:
        return f"arrays({data}[kv.rank])" if self._is_summed else f"arrays({data})"

    def _first_value(self, data: str) -> str:
        if self._has_lists:
            return f"bare(arrays({data}[{'kv.rank, ' if self._is_summed else ''}:, :1]))"
        return f"{self._arrays(data)}[0]"

    def _started(self, data: str) -> str:
        """Rank 0's value wins."""
        index = ":, 0" if self._has_lists else "0"
        return f"{data}[0, {index}]" if self._is_summed else f"{data}[{index}]"

    def _after(self, pushed: str) -> str:
        if self._is_async:
            so_far = self._names[self._names.index("start") + 1 : self._names.index(pushed) + 1]
            return " - ".join(["start[0]", *(f"{data}.sum(axis=0)" for data in so_far)])
        devices = self._is_summed + self._has_lists
        return f"{pushed}.sum(axis={(0, devices) if self._is_summed else devices})"
