"""Random orders of operations, and the shrinking of a program that fails."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .cases import DTYPES, OPTIMIZERS, SHAPES
from .program import Key, Step, StoreProgram, is_valid, program, step
from .target import StoreUnderTest

_STEPS = 30
_MAX_TRIALS = 150
_SETTINGS = ("set_optimizer", "set_gradient_compression")
_OPTIMIZERS = [OPTIMIZERS["momentum"], OPTIMIZERS["lazy"]]


def sequence(
    target: StoreUnderTest, seed: int, index: int, string_keys: bool, updated: bool
) -> StoreProgram:
    chance = random.Random(f"{seed} {index} {string_keys} {updated}")
    devices = [chance.randint(1, target.devices) for _ in range(6)]
    has_sparse = target.has_sparse and (updated or not target.is_distributed)
    keys = [
        Key(
            n,
            chance.choice([shape for shape in SHAPES[:-1] if len(shape) > 1]),
            # Over a long sequence, float16 drifts too far to be judged.
            chance.choice(DTYPES[::2]),
            devices[0 if target.needs_one_device_set else n],
            sparse=has_sparse and n % 3 == 2,
        )
        for n in range(6)
    ]
    steps = [step("set_optimizer", **chance.choice(_OPTIMIZERS))] if updated else []
    steps += [step("init", *keys)] if target.buffers_once else []
    while len(steps) < _STEPS:
        proposed = _any_step(target, keys, chance)
        if is_valid([*steps, proposed]):
            steps.append(proposed)
    for key in dict.fromkeys(key for taken in steps for key in taken.keys):
        steps.append(step("row_sparse_pull" if key.sparse else "pull", key))
    name = f"{'updated ' if updated else ''}sequence[{index}]"
    return program(name, steps, string_keys=string_keys)


def _any_step(target: StoreUnderTest, keys: list[Key], chance: random.Random) -> Step:
    if target.has_optimizer and not target.is_distributed and chance.random() < 0.08:
        return chance.choice(
            [
                step("set_optimizer", **chance.choice(_OPTIMIZERS)),
                step("save_optimizer_states", dump_optimizer=chance.random() < 0.5),
                step("load_optimizer_states"),
            ]
        )
    sparse = chance.choice(keys).sparse
    alike = [key for key in keys if key.sparse == sparse]
    chosen = chance.sample(alike, min(len(alike), chance.choice((1, 1, 2, 3))))
    reading = ["row_sparse_pull"] if sparse else ["broadcast", "pull", "pushpull"]
    operation = chance.choice(["init", "push", "push", *reading])
    options: dict[str, Any] = {}
    if operation == "pushpull":
        ways: list[dict[str, Any]] = [{}, {"in_place": True}, {"outputs": 1}]
        options = chance.choice(ways[:2] if target.needs_one_device_set else ways)
    return step(operation, *chosen, listed=chance.random() < 0.3, **options)


def shrink(
    failing: StoreProgram, fails: Callable[[StoreProgram], bool], keep_settings: bool
) -> StoreProgram:
    """A program that still fails, and from which no one step, key or device can be taken."""
    trials = 0
    while True:
        for smaller in _smaller(failing, keep_settings):
            if not is_valid(smaller.steps):
                continue
            trials += 1
            if trials > _MAX_TRIALS:
                return failing
            if fails(smaller):
                failing = smaller
                break
        else:
            return failing


def _smaller(current: StoreProgram, keep_settings: bool) -> Iterator[StoreProgram]:
    keys, steps = current.keys, current.steps
    if len(keys) > 1:
        for kept in ([key] for key in keys) if len(keys) <= 12 else ():
            yield _with_keys(current, {key: key for key in kept})
        halves = (keys[: len(keys) // 2], keys[len(keys) // 2 :]) if len(keys) > 3 else ()
        for dropped in (*halves, *([key] for key in keys)):
            yield _with_keys(current, {key: key for key in keys if key not in dropped})
    for index in reversed(range(len(steps))):
        if not (keep_settings and steps[index].operation in _SETTINGS):
            yield replace(current, steps=(*steps[:index], *steps[index + 1 :]))
    same = {key: key for key in keys}
    most = max((key.devices for key in keys), default=1)
    if most > 1:
        yield _with_keys(current, {k: replace(k, devices=min(k.devices, most - 1)) for k in keys})
    for key in keys:
        if key.shape != Key.shape:
            yield _with_keys(current, {**same, key: replace(key, shape=Key.shape)})


def _with_keys(current: StoreProgram, new: dict[Key, Key]) -> StoreProgram:
    steps = [
        replace(taken, keys=tuple(new[key] for key in taken.keys if key in new))
        for taken in current.steps
        if not taken.keys or any(key in new for key in taken.keys)
    ]
    return replace(current, steps=tuple(steps))
