"""Searches for programs that run a change's lines, with the values that its conditions mention.

A program is made from a few traits, and is named by them. So one that fails at the head can be
run again at the base, where no mark would lead the search to it.
"""

from __future__ import annotations

import json
import random
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Dict

import numpy as np

from .cases import MOMENTUM, SGD
from .program import Key, Step, StoreProgram, step
from .target import StoreUnderTest

# Those that differ from the usual program's. An argument is written `operation.name`.
Traits = Dict[str, Any]
_NAME = re.compile(r"([\w.]+)=")
# A program with small arrays costs one. Every rank must stop at once, so no clock is used.
_BUDGET, _DISTRIBUTED_BUDGET, _ELEMENTS_PER_UNIT = 400, 60, 30_000
_MOST_ELEMENTS, _LONGEST_NAME = 6_000_000, 190
_ALWAYS: dict[str, list[Any]] = {
    "devices": [2, 3],
    "keys": [3],
    "listed": [True],
    "key": ["weight"],
}
_IN_ONE_PROCESS: dict[str, list[Any]] = {"sparse": [True], "optimizer": [True], "dtype": ["int64"]}


def name_of(traits: Traits) -> str:
    listed = ", ".join(f"{name}={json.dumps(traits[name])}" for name in sorted(traits))
    return f"aimed[{listed}]"


def traits_of(name: str) -> Traits:
    listed = _NAME.sub(r'"\1": ', name.partition("[")[2][:-1])
    return dict(json.loads(f"{{{listed}}}"))


class Search:
    """The search of one store. `aims` has the `choices` of each trait, and those with no model."""

    def __init__(self, target: StoreUnderTest, aims: Mapping[str, Any], seed: int) -> None:
        self._target = target
        self._chance = random.Random(seed)
        self._unmodelled = set(aims["unmodelled"])
        usual = {**_ALWAYS, **({} if target.is_distributed else _IN_ONE_PROCESS)}
        usual.update({"compression": [True]} if target.kind == "device" else {})
        given = aims["choices"]
        self._choices = {n: [*usual.get(n, ()), *given.get(n, ())] for n in {**usual, **given}}

    def run(self, finds_more: Callable[[StoreProgram], bool]) -> None:
        """`finds_more` runs a program, and says whether it reached code that none had before."""
        budget: float = _DISTRIBUTED_BUDGET if self._target.is_distributed else _BUDGET
        useful: list[Traits] = []
        tried: set[str] = set()
        for traits in self._candidates(useful):
            # Without this, a search with few choices would never end.
            budget -= 0.05
            program = self.program(traits)
            if program and program.name not in tried:
                tried.add(program.name)
                budget -= 1 + _elements(program) / _ELEMENTS_PER_UNIT
                if finds_more(program):
                    useful.append(traits)
            if budget <= 0:
                return

    def _candidates(self, useful: list[Traits]) -> Iterator[Traits]:
        """Each trait alone, and then by turns a step from a useful program and a wild guess."""
        chance, choices = self._chance, self._choices
        yield {}
        yield from ({name: value} for name in choices for value in choices[name])
        while True:
            near = dict(chance.choice(useful[-4:] or [{}]))
            near.update({n: chance.choice(choices[n]) for n in chance.sample(list(choices), 2)})
            yield near
            yield {n: chance.choice(choices[n]) for n in choices if chance.random() < 0.45}

    def program(self, traits: Traits) -> StoreProgram | None:
        """None where MXNet does not define what these traits do together."""
        target, name = self._target, name_of(traits)
        shape, dtype = tuple(traits.get("shape", Key.shape)), traits.get("dtype", Key.dtype)
        sparse, compresses = traits.get("sparse", False), traits.get("compression", False)
        first, is_integer = traits.get("key", 0), "int" in dtype
        # A distributed store cannot drop its optimizer again, and takes one kind of key.
        updates = traits.get("optimizer", False) or target.is_distributed or compresses
        is_undefined = (
            (is_integer and (updates or sparse))
            or (sparse and len(shape) < 2)
            or (compresses and (sparse or dtype != Key.dtype))
            or (target.is_distributed and "key" in traits)
        )
        number, devices = traits.get("keys", 1), traits.get("devices", 1)
        keys = [Key(n, shape, dtype, devices, sparse) for n in range(number + 1)]
        steps = [step("set_optimizer", **(SGD if compresses else MOMENTUM))] if updates else []
        steps += [step("set_gradient_compression", type="2bit")] if compresses else []
        steps += (
            replace(taken, listed=traits.get("listed", False), arguments=_given(traits, taken))
            for taken in _calls(keys[:-1], keys[-1])
        )
        program = StoreProgram(
            name,
            tuple(replace(taken, salt=n) for n, taken in enumerate(steps)),
            string_keys=isinstance(first, str) or (target.is_distributed and target.string_keys),
            exact=compresses,
            environment={n: value for n, value in traits.items() if n.isupper()},
            first_key=traits.get("key"),
            is_modelled=self._unmodelled.isdisjoint(traits),
        )
        is_too_large = _elements(program) > _MOST_ELEMENTS or len(name) > _LONGEST_NAME
        return None if is_undefined or is_too_large else program


def _calls(keys: list[Key], spare: Key) -> Iterator[Step]:
    """What is stored is read back after every call."""
    read = step("row_sparse_pull" if spare.sparse else "pull", *keys)
    yield from (step("init", *keys), read, step("push", *keys), read, step("push", *keys), read)
    if not spare.sparse:
        yield from (step("pushpull", *keys), read, step("pushpull", *keys, in_place=True), read)
        yield from (step("broadcast", spare), step("pull", spare))


def _given(traits: Traits, taken: Step) -> Traits:
    parts = ((*name.partition("."), value) for name, value in traits.items())
    return {name: value for operation, _, name, value in parts if operation == taken.operation}


def _elements(program: StoreProgram) -> int:
    return sum(int(np.prod(key.shape)) * key.devices for key in program.keys[:-1])
