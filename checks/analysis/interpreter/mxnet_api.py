"""Sends each call of something of MXNet's to the model that knows it."""

import ast
import re
from dataclasses import replace
from functools import lru_cache

from checks.analysis.interpreter import arguments, arrays, gradients
from checks.analysis.interpreter.blocks import TELLING_METHODS, Block
from checks.analysis.interpreter.events import StoreState
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.modules import Checkpointer, new_module
from checks.analysis.interpreter.optimizers import Optimizer, Scheduler, named_optimizer, origin_of
from checks.analysis.interpreter.stores import Store, new_store
from checks.analysis.interpreter.trainers import new_trainer
from checks.analysis.interpreter.values import (
    Invocation,
    LibraryName,
    Modelled,
    ProjectClass,
    Unknown,
)
from checks.analysis.python import values as static
from checks.mxnet.facts import OPERATIONS

_STORE_MEMBERS = (
    *OPERATIONS,
    *("set_optimizer", "set_gradient_compression", "save_optimizer_states"),
    *("load_optimizer_states", "_set_updater", "_barrier", "rank", "num_workers"),
)
# Code that has none of these words does nothing with a store by itself.
WORDS = re.compile(
    rf"\.(?:{'|'.join(_STORE_MEMBERS)})\b|\b(?:Trainer|\w*Module|kv|kvstore|create)\b"
)
_SHORT_NAMES = {"kv": "kvstore", "nd": "ndarray", "mod": "module", "np": "numpy"}
_ARRAY_AREAS = ("ndarray", "random", "test_utils")


@lru_cache(maxsize=1024)
def _path(name: str) -> list[str]:
    _, area, *rest = name.split(".")
    return [_SHORT_NAMES.get(area, area), *rest]


def call(machine: Machine, name: str, given: Invocation) -> object:
    result = _modelled(machine, _path(name), given)
    if result is not None:
        return result
    if "kvstore" in given.keywords:
        arguments.record_setting(machine, given, "kvstore", given.keywords["kvstore"])
    if isinstance(out := given.keywords.get("out"), arrays.NDArray):
        out.write(machine, given.node)
    machine.escape(given.values, keeps_containers=True)
    if _path(name)[0] in ("autograd", "contrib", "amp"):
        machine.run_backward(is_certain=name.endswith(".backward"))
    return Unknown(inert=True)


def _modelled(machine: Machine, path: list[str], given: Invocation) -> object:
    """None for what has no model."""
    match path:
        case ["gluon", *_, "clip_global_norm"]:
            gradients.clip_by_norm(machine, given)
        case ["ndarray" | "numpy", *_, "clip"] if isinstance(
            array := given.get(0, "data"), gradients.Gradient
        ):
            return array.call(machine, "clip", replace(given, positional=given.positional[1:]))
        case ["lr_scheduler", _] if _is_class(machine, path):
            return Scheduler()
        case [*_, "cpu" | "gpu" | "cpu_pinned" | "current_context" | "current_device"]:
            return arrays.Device()
        case [area, *_] if area in _ARRAY_AREAS and "out" not in given.keywords:
            return arrays.from_mxnet(path, given)
        case ["kvstore", *_, "create"]:
            return _create(machine, given)
        case ["gluon", *_, "Trainer"]:
            return new_trainer(machine, given)
        case ["module", *_, "Module" | "BucketingModule" as name]:
            return new_module(machine, name, given, is_loaded=False)
        case ["module", *_, "Module", "load"]:
            return new_module(machine, "Module", given, is_loaded=True)
        case ["callback", "module_checkpoint"]:
            saves = given.get(3, "save_optimizer_states") is True
            return Checkpointer(machine, given.node, given.get(0, "mod") if saves else None)
        case ["optimizer", *_, "create" | "create_optimizer"]:
            return named_optimizer(machine, given.get(0, "name"), _settings(given))
        case ["optimizer", *_, name] if _is_class(machine, path) and name != "Updater":
            optimizer = Optimizer()
            optimizer.name = name.lower()
            optimizer.configure(machine, _settings(given))
            return optimizer
        case ["gluon", *_] if _is_block(path):
            return _block(machine, path, given)
    return None


def _settings(given: Invocation) -> dict[str, object]:
    settings = {name: value for name, value in given.keywords.items() if name != "sent"}
    return settings if given.complete else {"wd": Unknown()} | settings


def _is_class(machine: Machine, path: list[str]) -> bool:
    return isinstance(arguments.definition(machine, ".".join(path)), static.Class)


def _is_block(path: list[str]) -> bool:
    kinds = ("Parameter", "ParameterDict", "Block", "HybridBlock")
    return path[-1] in kinds or not {"nn", "rnn", "model_zoo"}.isdisjoint(path[:-1])


def _block(machine: Machine, path: list[str], given: Invocation) -> Block:
    block = Block("params" not in given.keywords, label=machine.place(given.node))
    block.describe(machine, given)
    if path[-1] == "SparseEmbedding":
        block.describe(machine, Invocation(given.node, (), {"stype": "", "grad_stype": ""}))
    if "model_zoo" in path and given.get(None, "pretrained", False) is not False:
        machine.set(block, "devices", None)
    machine.escape(given.values, keeps_containers=True)
    return block


def _create(machine: Machine, given: Invocation) -> Store | None:
    create = arguments.definition(machine, "kvstore.create")
    fitted = arguments.fit(create, given) if isinstance(create, static.Function) else None
    if not fitted:
        return None
    name = next(iter(fitted.values()))
    arguments.record_setting(machine, given, "name", name)
    store = new_store(machine, given.node, name)
    store.record(machine, given.node, "create")
    return store


def inherited_model(machine: Machine, cls: ProjectClass, node: ast.AST) -> Modelled | None:
    """The model for an instance of a class that extends one of MXNet's."""
    match cls.foreign:
        case [LibraryName(name)] if name.startswith("mxnet."):
            path = _path(name)
            if path[0] == "optimizer" and path[-1] != "Updater":
                return Optimizer(origin_of(machine, cls))
            if path[0] == "gluon" and _is_block(path):
                return Block(True, label=machine.place(node))
    return None


def register(machine: Machine, cls: ProjectClass) -> None:
    """A decorator of MXNet's makes an optimizer known by the name of its class."""
    machine.set(machine.world, ("optimizer", cls.node.name.lower()), cls)


def recognise(machine: Machine, value: Unknown, name: str, node: ast.AST) -> Modelled | None:
    """The model for a value that the walk did not see being made, by how it is used."""
    module, resolver = machine.frame.module, machine.resolver
    if value.model is None and name in TELLING_METHODS:
        value.model = Block(False)
    elif value.model is None and name in _STORE_MEMBERS and isinstance(node, ast.Attribute):
        options = static.without_none(resolver.values(module, node.value))
        if options and all(map(resolver.stores.is_store, options)):
            classes = {option.of for option in options if isinstance(option, static.Instance)}
            if resolver.stores.native in classes:
                value.model = Store(StoreState())
    return value.model


def call_on_unknown(machine: Machine, name: str, given: Invocation) -> bool:
    """Takes what a method's name and keywords tell. Says whether that is all that it does."""
    if name in ("fit", "init_optimizer") and "kvstore" in given.keywords:
        arguments.record_setting(machine, given, "kvstore", given.keywords["kvstore"])
    if name == "backward" and not given.values:
        machine.run_backward()
        return True
    return False
