"""A test as data: steps on one store. As data, a failing test can be shrunk and printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

CREATING = ("init", "broadcast")
PUSHING = ("push", "pushpull")


@dataclass(frozen=True)
class Key:
    """One key of a program: its shape, dtype, storage and number of devices.

    `devices` is fixed, because a store sizes its buffers at a key's first push.
    """

    id: int
    shape: tuple[int, ...] = (5, 2)
    dtype: str = "float32"
    devices: int = 1
    sparse: bool = False

    def __str__(self) -> str:
        storage = "row_sparse " if self.sparse else ""
        return f"{storage}{self.dtype} {self.shape} on {self.devices} device(s)"


@dataclass(frozen=True)
class Step:
    """One call on the store in a program.

    `operation` names a method of the store. `salt` fixes the step's values. With `listed`, a single
    key or a single device's array is passed in a list. A `hurried` step is not waited for, and its
    outputs are read after the next step that is. `arguments` are given to the call as they are.
    """

    operation: str
    keys: tuple[Key, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    listed: bool = False
    salt: int = 0
    hurried: bool = False
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class StoreProgram:
    """One conformance test, as a sequence of steps on one store.

    With `exact`, values are eighths, so that results must be equal to the last bit. Keys are
    named after `first_key`, if there is one. Unless it `is_modelled`, it uses something that the
    change adds, so all that is checked is that the caller's arrays stay as they were.
    """

    name: str
    steps: tuple[Step, ...]
    string_keys: bool = False
    exact: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)
    first_key: int | str | None = None
    is_modelled: bool = True

    @property
    def keys(self) -> list[Key]:
        return list(dict.fromkeys(key for step in self.steps for key in step.keys))


def step(
    operation: str, *keys: Key, listed: bool = False, hurried: bool = False, **options: Any
) -> Step:
    return Step(operation, keys, options, listed, hurried=hurried)


def program(name: str, steps: Iterable[Step], **settings: Any) -> StoreProgram:
    name = f"{name} with {'str' if settings['string_keys'] else 'int'} keys"
    return StoreProgram(name, tuple(replace(s, salt=n) for n, s in enumerate(steps)), **settings)


def safe_on_p3(steps: Iterable[Step]) -> Iterator[Step]:
    """p3 goes on reading a plain push's memory, which the servers' answer may already have freed.

    That does harm once the caller allocates again. So nothing is pushed, and as `init` pushes
    too, it gets one key at a time: it then waits for the thread that reads.
    """
    for current in steps:
        if current.operation in CREATING:
            yield from (replace(current, keys=(key,)) for key in current.keys)
        else:
            yield replace(current, operation="pushpull") if current.operation == "push" else current


def is_valid(steps: Sequence[Step]) -> bool:
    """Whether MXNet defines what these steps do."""
    created: set[Key] = set()
    overwritten: set[Key] = set()
    pushed: set[Key] = set()
    done: set[str] = set()
    has_sparse_state = False
    for current in steps:
        keys, operation = set(current.keys), current.operation
        if operation in CREATING:
            if keys & created:
                return False
            created |= keys
        elif not keys <= created:
            return False
        if operation in PUSHING:
            pushed |= keys
            # With no optimizer, a push makes the merge buffer itself the stored value. An update
            # of that key would then read and write one array.
            if "set_optimizer" not in done:
                overwritten |= keys
            elif keys & overwritten:
                return False
            else:
                has_sparse_state |= any(key.sparse for key in keys)
        if current.options.get("into_pushed") and not keys <= pushed:
            return False
        # MXNet 2 cannot pickle the state of a sparse key.
        if operation == "save_optimizer_states" and (
            "set_optimizer" not in done or has_sparse_state
        ):
            return False
        if operation == "load_optimizer_states" and "save_optimizer_states" not in done:
            return False
        done.add(operation)
    return not (steps and steps[-1].hurried)


def describe(shown: StoreProgram) -> str:
    kind = "str" if shown.string_keys else "int"
    lines = [f"{name}={value}" for name, value in shown.environment.items()]
    lines += [f"k{key.id}: {kind} key, {key}" for key in shown.keys[:6]]
    for current in shown.steps:
        keys = ", ".join(f"k{key.id}" for key in current.keys)
        if len(current.keys) > 1 or (current.listed and keys):
            keys = f"[{keys}]"
        given = {**current.options, **current.arguments}
        options = [f"{name}={value!r}" for name, value in given.items()]
        call = f"{current.operation}({', '.join(filter(None, (keys, *options)))})"
        lines.append(f"{call}, with no wait" if current.hurried else call)
    return "\n".join(lines)
