"""`mx.mod.Module` and its bucketing sibling."""

import ast

from checks.analysis.interpreter import arguments
from checks.analysis.interpreter.blocks import count_devices, has_several
from checks.analysis.interpreter.events import Array, Held, TrainingState
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.training import Training
from checks.analysis.interpreter.values import Invocation, ListOrSet, Modelled, Unknown
from checks.analysis.python import values as static

_READERS = frozenset(
    {"forward", "backward", "forward_backward", "get_outputs", "get_input_grads", "update_metric"}
    | {"score", "predict", "iter_predict", "save_params", "reshape", "prepare", "install_monitor"}
)
_SETTERS = ("init_params", "set_params", "load_params")


class MxModule(Training):
    """A Module. Its keys are its symbol's parameters, so the symbol stands for them."""

    symbol: object = None
    devices: object = None
    loads_states = False

    def forget(self, machine: Machine) -> None:
        super().forget(machine)
        if not self.state.is_started:
            machine.set(self, "state", TrainingState(self.state.made, True))

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        given, node = arguments.fit(arguments.method_of(machine, self.cls, name), call), call.node
        if given is None:
            machine.escape((self, call.values), keeps_containers=True)
        elif name == "get_params":
            machine.set(self, "fetched", fetched := Unknown(inert=True))
            return fetched, Unknown(inert=True)
        elif name == "bind":
            self.change(machine, is_bound=True)
            if given.get("shared_module") is not None:
                self._share(machine, given["shared_module"])
        elif name in _SETTERS:
            self._set_parameters(machine, node, given)
        elif name == "init_optimizer":
            self._init_optimizer(machine, call, given)
        elif name == "fit":
            self._fit(machine, call, given)
        elif name == "update":
            self.record(machine, node, name)
            self._update(machine, node)
        elif name in ("save_optimizer_states", "load_optimizer_states"):
            self.record(machine, node, name)
        elif name == "save_checkpoint":
            if given.get("save_optimizer_states") is True:
                self.record(machine, node, "save_optimizer_states")
        elif name == "borrow_optimizer":
            self._share(machine, call.values)
        else:
            machine.escape(call.values if name in _READERS else (self, call.values), True)
        return Unknown(inert=True)

    def _share(self, machine: Machine, other: object) -> None:
        machine.escape(other)
        machine.set(self, "state", TrainingState(self.state.made, True))

    def _update(self, machine: Machine, node: ast.AST) -> None:
        # A symbol does not show whether its gradients are sparse, but most of any model's are not.
        self.push(machine, node, Array("default"), None)

    def _set_parameters(self, machine: Machine, node: ast.AST, given: dict[str, object]) -> None:
        is_own = "arg_params" in given and given["arg_params"] is self.fields.get("fetched", self)
        if given.get("force_init", True) is True and not is_own:
            self.record_change(machine, node, Held.WEIGHTS)
        self.change(machine, has_parameters=True)

    def _init_optimizer(self, machine: Machine, call: Invocation, given: dict[str, object]) -> None:
        kvstore, state = given.get("kvstore"), self.state
        is_forced = given.get("force_init") is not False
        self.note_settings(machine, call, given)
        is_new = kvstore is not self.fields.get("given") and kvstore != self.fields.get("given")
        asks = kvstore if is_new and any(kvstore is value for value in call.values) else None
        asked = getattr(getattr(asks, "state", None), "type", asks)
        self.record(machine, call.node, "init_optimizer", kvstore=asked, force_init=is_forced)
        if state.is_started and not is_forced:
            return
        if state.is_started is None or not isinstance(given.get("force_init"), bool):
            machine.escape((self, call.values), keeps_containers=True)
            machine.set(self, "state", TrainingState(state.made, True, is_started=True))
            machine.set(self, "store", None)
            return
        machine.set(self, "given", kvstore if isinstance(kvstore, str | Modelled) else None)
        self.choose_optimizer(machine, given.get("optimizer"), given.get("optimizer_params"))
        updates = self.choose_store(machine, call.node, kvstore, has_several(machine, self.devices))
        self.change(machine, updates_on_store=updates, is_started=False)
        self.start(machine, call.node, self.symbol)
        if self.loads_states and not state.is_started:
            self.record(machine, call.node, "load_optimizer_states")

    def _fit(self, machine: Machine, call: Invocation, given: dict[str, object]) -> None:
        self.change(machine, is_bound=True)
        self._set_parameters(machine, call.node, given)
        self._init_optimizer(machine, call, given | {"force_init": False})
        with machine.within(guards=(*machine.context.guards, (call.node, None))):
            self._update(machine, call.node)
        callbacks = given.get("epoch_end_callback")
        listed = callbacks.content if isinstance(callbacks, ListOrSet) else (callbacks,)
        for callback in listed if isinstance(listed, tuple) else ():
            if isinstance(callback, Checkpointer) and callback.module is self:
                self.record(machine, callback.node, "save_optimizer_states")
                machine.events[-1].place = callback.place
        unread = (value for name, value in given.items() if name not in ("kvstore", "optimizer"))
        machine.escape(tuple(unread), keeps_containers=True)


class Checkpointer(Modelled):
    """What `mx.callback.module_checkpoint` gives when it is to save the optimizer's states."""

    def __init__(self, machine: Machine, node: ast.AST, module: object) -> None:
        super().__init__()
        self.node = node
        self.place = machine.place(node)
        self.module = module


def new_module(machine: Machine, name: str, call: Invocation, is_loaded: bool) -> MxModule | None:
    cls = arguments.definition(machine, f"module.{name}")
    passed = call
    if is_loaded:
        own = ("prefix", "epoch", "load_optimizer_states")
        keywords = {name: value for name, value in call.keywords.items() if name not in own}
        passed = Invocation(call.node, (Unknown(),), keywords, call.complete)
    given = arguments.fit(arguments.method_of(machine, cls, "__init__"), passed)
    if given is None or not isinstance(cls, static.Class):
        return None
    state = TrainingState(
        machine.place(call.node), True, is_started=False, is_bound=False, has_parameters=is_loaded
    )
    module = MxModule(cls, state, given.get("compression_params"))
    symbol = next(iter(given.values()))
    module.symbol = symbol if isinstance(symbol, Unknown) else Unknown()
    is_named = not call.complete or any(given.get("context") is value for value in call.values)
    module.devices = count_devices(given.get("context")) if is_named else 1
    module.loads_states = is_loaded and call.get(2, "load_optimizer_states") is True
    module.note_settings(machine, call, given)
    machine.escape(tuple(v for k, v in given.items() if k != "compression_params"), True)
    return module
